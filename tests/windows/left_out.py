"""A pytest plugin that skips, on Windows, the tests that need another system or more than Wine has."""

import os

import pytest

from tests.windows.wine import UNDER_WINE

# By reason, the start of each test's id under tests/.
ON_WINDOWS = {
    "It runs sh or another program of Unix": """
        faults/test_links.py::test_the_cron_line_reports
        faults/test_mail.py::test_a_result_is_mailed
        powershell/check_links.py
        powershell/check_runner.py
        scheddesk/hotfolder/test_file_orders.py::test_file_orders_and_changed_directories
        scheddesk/hotfolder/test_lifecycle.py::test_a_job_a_chain_and_an_order_run
        scheddesk/modules/test_command.py::test_a_script_reads_input
        scheddesk/modules/test_command.py::test_each_argument_stays_one_argument
        scheddesk/modules/test_command.py::test_secrets_reach_the_program
        scheddesk/modules/test_command.py::test_text_is_left_out_of_code
        scheddesk/modules/test_integrators_guide.py::test_the_script
        scheddesk/operations/test_service.py::test_the_windows_host_stops_serve
        scheddesk/runner/test_secret_files.py::test_a_commands_files_are_withheld
        scheddesk/server/test_https.py::test_beyond_loopback
        upgrade/test_format_1.py::test_the_data_folder_opens_whole
    """,
    "It is about systemd, launchd or root": """
        scheddesk/test_main.py::test_root_is_kept_from_making_files
        scheddesk/operations/test_service.py::test_a_refusal_by_the_system
        scheddesk/operations/test_service.py::test_install_status_and_uninstall
        scheddesk/operations/test_service.py::test_printing_makes_no_data_folder
        scheddesk/operations/test_service.py::test_the_system_reads_the_file
        scheddesk/operations/test_service.py::test_what_would_not_work
    """,
    "It needs fork, a signal, a pipe or a limit of Unix": """
        checklist/test_output.py::test_files_are_found_by_name_and_links_are_not
        faults/test_clock.py::test_the_clock_set_forward_and_back
        faults/test_database.py::test_a_full_disk
        faults/test_links.py::test_a_kill_between_any_two_writes
        faults/test_two_schedulers.py::test_a_frozen_scheduler
        faults/test_two_schedulers.py::test_with_a_shared_folder
        scheddesk/hotfolder/test_sync.py::test_odd_files
    """,
    "It needs a name or a path that Windows does not have": """
        scheddesk/hotfolder/test_sync.py::test_the_page_and_the_api_show_each_file
        scheddesk/modules/places/test_definitions.py::test_a_bad_place_is_refused[fields1-
        scheddesk/modules/places/test_definitions.py::test_a_bad_place_is_refused[fields2-
        scheddesk/modules/places/test_definitions.py::test_a_place_is_taken_as_people_paste_it[typed4-
        scheddesk/modules/places/test_definitions.py::test_the_form_of_delete_files
        scheddesk/modules/places/test_file_trigger.py::test_a_name_that_is_no_text
        scheddesk/modules/places/test_steps.py::test_files_that_would_share_a_name
        scheddesk/modules/places/test_storage.py::test_a_name_that_is_not_utf8
        scheddesk/modules/test_command.py::test_a_command_that_cannot_start_says_why[fields1-
    """,
    "It changes a file that is being read, or replaces a folder, which Windows refuses": """
        scheddesk/modules/places/test_file_trigger.py::test_a_file_that_goes_or_is_replaced
        scheddesk/modules/places/test_storage.py::test_a_file_that_changes_while_it_is_read
        scheddesk/modules/places/test_file_trigger.py::test_files_hidden_by_an_unmounted_share
    """,
}
ONLY_UNDER_WINE = {
    "Under Wine 10, PowerShell does nothing without a console": "powershell/check_syntax.py",
    "Wine 10 does not check certificates as Windows does": """
        scheddesk/login/test_company.py::test_only_people_whom_an_admin_added_get_in
        scheddesk/login/test_company.py::test_someone_with_a_password_loses_only
        scheddesk/login/test_company.py::test_the_provider_is_asked_again
        scheddesk/notify/test_mail_server.py::test_a_test_saves_nothing
        scheddesk/notify/test_mail_server.py::test_microsoft_365
        scheddesk/notify/test_mail_server.py::test_the_file_wins_field_by_field
        scheddesk/notify/test_mail_server.py::test_tls_from_the_start
        scheddesk/notify/test_sending.py::test_starttls_and_a_login
        scheddesk/test_network.py::test_an_authority_counts_once_it_is_in_the_systems_store[127.0.0.1-1
    """,
    "Wine 10 has no symbolic links": """
        faults/test_two_schedulers.py::test_a_standby_takes_over_and_a_host
        scheddesk/modules/places/test_signing_in.py::test_nor_through_a_link
        scheddesk/modules/places/test_storage.py::test_no_link_leads_out
        scheddesk/runner/test_isolated.py
        scheddesk/runner/test_waiting.py::test_modules_wait_on_threads_and_in_processes
    """,
}
# These cannot even be loaded there.
NOT_COLLECTED = ("tests/browser", "tests/scheddesk/runner/test_follow.py")


def pytest_ignore_collect(collection_path, config):
    if os.name == "nt" and collection_path in [config.rootpath / path for path in NOT_COLLECTED]:
        return True
    return None


def pytest_collection_modifyitems(items):
    reasons = (ON_WINDOWS if os.name == "nt" else {}) | (ONLY_UNDER_WINE if UNDER_WINE else {})
    for reason, lines in reasons.items():
        starts = tuple(f"tests/{line}" for line in lines.split())
        for item in items:
            if item.nodeid.startswith(starts):
                item.add_marker(pytest.mark.skip(reason))
