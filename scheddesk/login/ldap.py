"""Reads Active Directory or another LDAP server, always over TLS. Import it on first use: it needs the extra."""

import ssl
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import ldap3
from django.utils.translation import gettext as _
from ldap3.core import results
from ldap3.core.exceptions import LDAPException
from ldap3.utils.conv import escape_bytes

from routines.phrases import joined, phrase
from scheddesk.common.network import system_trust
from scheddesk.login.entries import ATTRIBUTES, Entry, NoAnswerError
from scheddesk.login.models import Directory

BATCH = 100  # people in one search, well below any server's limit
TIMEOUT = 5  # seconds to connect, and for each answer
# A server takes a term that it does not know as no match, so one filter serves every kind of directory.
IS_GROUP = (
    "(|(objectClass=group)(objectClass=groupOfNames)(objectClass=groupOfUniqueNames)(objectClass=posixGroup))"
)
MEMBERS = ["member", "uniqueMember", "memberUid"]


def equals(attribute: str, value: str | bytes) -> str:
    """A term of a filter. Every byte is escaped, so the value stays text."""
    return f"({attribute}={escape_bytes(value.encode() if isinstance(value, str) else value)})"


def _has_identity(identity: str) -> str:
    attribute, _colon, value = identity.partition(":")
    return equals(attribute, bytes.fromhex(value))


class _Tls(ldap3.Tls):
    """ldap3 takes no SSLContext, and checks host names with code of its own. This leaves both to Python."""

    def __init__(self, certificate: str) -> None:
        super().__init__(validate=ssl.CERT_REQUIRED)
        self.certificate = certificate
        self.is_untrusted = False  # ldap3 passes on only an error's words, which differ with the system

    def wrap_socket(self, connection: Any, do_handshake: bool = False) -> None:
        if self.certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.load_verify_locations(cadata=self.certificate)
        else:
            context = system_trust()
        try:
            connection.socket = context.wrap_socket(connection.socket, server_hostname=connection.server.host)
        except ssl.SSLCertVerificationError:
            self.is_untrusted = True
            raise


@contextmanager
def _connection(directory: Directory, host: str, user: str, password: str) -> Iterator[Any]:
    """Encrypted, and not yet bound."""
    at_once = directory.security == Directory.Security.TLS
    server = ldap3.Server(
        host,
        directory.port,
        use_ssl=at_once,
        tls=_Tls(directory.certificate),
        get_info=ldap3.NONE,
        connect_timeout=TIMEOUT,
    )
    connection = ldap3.Connection(
        server,
        user,
        password.encode(),  # as bytes, which ldap3 does not normalise
        authentication=ldap3.SIMPLE,
        auto_referrals=False,  # following one would send the password to another server
        check_names=False,
        read_only=True,
        receive_timeout=TIMEOUT,
    )
    try:
        connection.open()
        if not at_once and not connection.start_tls(read_server_info=False):
            raise LDAPException(phrase("StartTLS was refused"))
        yield connection
    except (LDAPException, OSError) as error:
        if server.tls.is_untrusted:
            text = _(
                "The certificate of %(host)s is not trusted. Check that it is for this name, "
                "and paste your authority’s certificate. (%(error)s)"
            )
        else:
            text = _("Cannot reach %(host)s: %(error)s")
        raise NoAnswerError(text % {"host": host, "error": connection.last_error or error}) from error
    finally:
        with suppress(LDAPException, OSError):
            connection.unbind()
        if connection.socket:  # ldap3 leaves it open after a failure to connect
            connection.socket.close()


@contextmanager
def reading(directory: Directory) -> Iterator["Reader"]:
    """Log in to the first server that answers. Every failure is a NoAnswerError."""
    if not directory.password:
        raise NoAnswerError(_("Enter the password of the directory’s account again."))
    problems, reader = [], None
    for host in directory.hosts.replace(",", " ").split():
        try:
            with _connection(directory, host, directory.user, directory.password) as connection:
                if not connection.bind():
                    text = _("%(host)s refused the account for looking people up: %(error)s")
                    raise NoAnswerError(text % {"host": host, "error": connection.result["description"]})
                yield (reader := Reader(directory, connection))
                return
        except NoAnswerError as error:
            if reader:
                raise
            problems.append(str(error))
    raise NoAnswerError(joined(" ", problems) or _("Name a server."))


class Reader:
    """It remembers the groups that it has read, so use one for a short while only."""

    def __init__(self, directory: Directory, connection: Any) -> None:
        self.directory, self.connection = directory, connection
        self._parents: dict[str, list[str]] = {}
        self._groups: dict[str, list[str]] = {}

    def person_named(self, name: str) -> Entry | None:
        terms = "".join(equals(each, name) for each in ("sAMAccountName", "userPrincipalName", "uid"))
        # A server also matches other spellings, each of which would get its own five tries at a password.
        return self._one([each for each in self._search(f"(|{terms})") if name in each.login_names])

    def person_with(self, identity: str) -> Entry | None:
        return self._one(self.people_with([identity]))

    def _one(self, entries: list[Entry]) -> Entry | None:
        people = [each for each in entries if each.is_person]
        if not people:
            self.check_sees_people()
        return people[0] if len(people) == 1 else None

    def check_sees_people(self) -> None:
        """An account that has lost its right to read finds nobody, which must not pass for everyone having left."""
        if not self._search("(&(objectClass=person)(|(sAMAccountName=*)(uid=*)))", only_first=True):
            raise NoAnswerError(_("The directory shows no people under %s.") % self.directory.base)

    def accepts(self, entry: Entry, password: str) -> bool:
        # With an empty password a bind is anonymous, and succeeds. Some servers read only up to a NUL.
        if not password or "\0" in password:
            return False
        with _connection(self.directory, self.connection.server.host, entry.dn, password) as connection:
            return bool(connection.bind())

    def groups_called(self, name: str) -> list[str]:
        """The DNs of the groups that a plain name or a DN stands for."""
        if name not in self._groups:
            if "=" in name:
                found = self._search(IS_GROUP, ["cn"], at=name)
            else:
                found = self._search(f"(&{IS_GROUP}{equals('cn', name)})", ["cn"])
            self._groups[name] = [each.dn for each in found]
        return self._groups[name]

    def _group(self, name: str) -> str | None:
        """A name that two groups have stands for neither, or whoever can make a group could take its place."""
        found = self.groups_called(name)
        return found[0] if len(found) == 1 else None

    def groups_of(self, entry: Entry, names: Iterable[str]) -> set[str]:
        """Those of the named groups that hold a person, directly or through other groups."""
        also = equals("memberUid", entry.text("uid")) if entry.text("uid") else ""
        if sid := entry.primary_group_sid:
            also += equals("objectSid", sid)
        reached, waiting = set(), self._holders(entry.dn, also)
        while waiting:
            if (dn := waiting.pop()) not in reached:  # groups may hold each other
                reached.add(dn)
                if dn not in self._parents:
                    self._parents[dn] = self._holders(dn)
                waiting += self._parents[dn]
        return {name for name in names if self._group(name) in reached}

    def _holders(self, dn: str, also: str = "") -> list[str]:
        terms = equals("member", dn) + equals("uniqueMember", dn) + also
        return [each.dn for each in self._search(f"(&{IS_GROUP}(|{terms}))", ["cn"])]

    def people_with(self, identities: list[str]) -> list[Entry]:
        batches = (identities[start : start + BATCH] for start in range(0, len(identities), BATCH))
        return [
            each for batch in batches for each in self._search(f"(|{''.join(map(_has_identity, batch))})")
        ]

    def contents(self, name: str, people: dict[str, Entry]) -> set[str | bytes]:
        """What a named group lists, directly or through other groups, to compare with `Entry.listed_as`.

        `people`, by DN in small letters, are not read again, and those who are found are added to it.
        """
        listed: set[str | bytes] = set()
        waiting = [dn] if (dn := self._group(name)) else []
        while waiting:
            dn = waiting.pop()
            is_new = dn.lower() not in listed and dn.lower() not in people
            listed.add(dn.lower())
            for entry in self._search("(objectClass=*)", [*ATTRIBUTES, *MEMBERS], at=dn) if is_new else ():
                waiting += entry.texts("member") + entry.texts("uniqueMember")
                listed.update(entry.texts("memberUid"), entry.values.get("objectSid") or ())
                if unread := set(entry.texts("memberUid")):
                    unread -= {each.text("uid") for each in people.values()}
                found = [entry, *(self.person_named(uid.lower()) for uid in unread)]
                people |= {each.dn.lower(): each for each in found if each and each.is_person}
        return listed

    def _search(
        self, query: str, attributes: list[str] = ATTRIBUTES, *, at: str = "", only_first: bool = False
    ) -> list[Entry]:
        """Under the directory's base, or just the entry `at`. Part of an answer is never taken for the whole."""
        where, scope = (at, ldap3.BASE) if at else (self.directory.base, ldap3.SUBTREE)
        self.connection.search(where, query, scope, attributes=attributes, size_limit=int(only_first))
        fine = [results.RESULT_SUCCESS]
        if at:
            fine += [results.RESULT_NO_SUCH_OBJECT, results.RESULT_INVALID_DN_SYNTAX, results.RESULT_REFERRAL]
        if only_first:
            fine += [results.RESULT_SIZE_LIMIT_EXCEEDED]
        if self.connection.result["result"] not in fine:
            text = _("The directory could not search %(base)s: %(error)s")
            raise NoAnswerError(text % {"base": where, "error": self.connection.result["description"]})
        found = [each for each in self.connection.response or () if each["type"] == "searchResEntry"]
        return [Entry(each["dn"], each["raw_attributes"]) for each in found]
