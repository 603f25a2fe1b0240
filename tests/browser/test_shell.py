from datetime import timedelta

from django.utils import timezone
from playwright.sync_api import expect

from checklist.models import Lease, Scheduler
from scheddesk.accounts.actions import setup_code
from scheddesk.accounts.models import Person
from tests.browser.conftest import create_admin
from tests.conftest import PASSWORD


def test_a_newcomer_sets_up_logs_out_and_logs_in(page_as, axe):
    page = page_as(None, timezone_id="Asia/Tokyo")
    page.goto(f"/setup/{setup_code()}/")
    axe(page)
    create_admin(page, "Grace", PASSWORD)
    expect(page.get_by_text("you are its admin")).to_be_visible()
    page.get_by_role("button", name="grace Tokyo time").click()
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_role("heading", name="Log in")).to_be_visible()
    page.goto("/me/")
    page.get_by_label("User name").fill("grace")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_label("Dark").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("html")).to_have_attribute("data-bs-theme", "dark")
    axe(page)


def test_a_dialog_keeps_what_was_typed_and_then_refreshes_the_page(admin_page, axe):
    page = admin_page
    page.goto("/settings/people/")
    page.get_by_role("button", name="Add a person").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("User name").fill("ada")
    dialog.get_by_label("Full name").fill("Ben Okafor")
    dialog.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(dialog.get_by_text("Someone already has this user name.")).to_be_visible()
    expect(dialog.get_by_label("User name")).to_be_focused()
    axe(page)
    dialog.get_by_label("User name").fill("ben")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Saved Ben Okafor.")).to_be_visible()
    # The new row's buttons work, though no page was loaded.
    page.get_by_role("button", name="Remove Ben Okafor").click()
    dialog.get_by_role("button", name="Go back").click()
    expect(page.get_by_role("button", name="Remove Ben Okafor")).to_be_focused()
    axe(page)


def test_live_regions_leave_a_selection_and_typing_alone(admin_page):
    page = admin_page
    page.clock.install()
    page.goto("/settings/people/")
    page.evaluate("main.dataset.live = 1; getSelection().selectAllChildren(document.querySelector('h1'))")
    Person.objects.create(username="ben")
    seen = timezone.now() + timedelta(seconds=5)
    holder = Scheduler.objects.create(host="h", pid=1, workers=1, started_at=seen, seen_at=seen)
    Lease(id=1, holder=holder, seen_at=seen).save()
    page.clock.run_for(6000)
    expect(page.get_by_text("Scheduler running")).to_be_visible()
    ben = page.get_by_role("button", name="Edit ben")
    assert (ben.count(), page.evaluate("getSelection().toString()")) == (0, "People")
    page.get_by_role("button", name="Add a person").focus()
    page.evaluate("getSelection().removeAllRanges()")
    expect(ben).to_be_visible()
    expect(page.get_by_role("button", name="Add a person")).to_be_focused()

    page.goto("/me/")
    page.get_by_label("Time zone").select_option("Europe/Paris")
    page.get_by_label("Dark").check()
    page.evaluate("new Promise((r) => { main.addEventListener('refreshed', r); scheddesk.refresh(); })")
    expect(page.get_by_label("Time zone")).to_have_value("Europe/Paris")
    expect(page.get_by_label("Dark")).to_be_checked()


def test_a_token_is_made_at_phone_width(page_as, axe, expected_errors):
    page = page_as("admin", viewport={"width": 375, "height": 700})
    page.goto("/me/")
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("link", name="Settings").click()
    page.get_by_role("button", name="All settings").click()
    page.get_by_role("link", name="API tokens").click()
    page.get_by_role("button", name="Add a token").click()
    page.get_by_label("Name").fill("Warehouse")
    page.get_by_role("button", name="Create token").click()
    expect(page.locator("#secret")).to_contain_text("scheddesk_")
    page.get_by_role("button", name="Done").click()
    expect(page.get_by_role("button", name="Revoke Warehouse")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    axe(page)

    expected_errors.append("403")
    Person.objects.update(role="viewer")
    page.get_by_role("button", name="Revoke Warehouse").click()
    expect(page.get_by_text("This needs the admin role.")).to_be_visible()
