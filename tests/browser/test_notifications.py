from playwright.sync_api import expect

from tests.receivers import webhook  # noqa: F401


def test_an_admin_adds_a_channel_and_tests_it(admin_page, axe, webhook):  # noqa: F811
    page = admin_page
    page.goto("/settings/notifications/")
    page.get_by_role("button", name="Add a channel").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name").fill("Ops room")
    dialog.get_by_label("Address").fill(webhook.url)
    dialog.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Test Ops room").click()
    dialog.get_by_role("button", name="Send").click()
    expect(page.get_by_text("Sent a test to Ops room.")).to_be_visible()
    assert len(webhook.posts) == 1
    axe(page)
