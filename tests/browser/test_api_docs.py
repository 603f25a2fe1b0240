from playwright.sync_api import expect


def test_a_call_can_be_tried_under_the_content_security_policy(admin_page):
    admin_page.goto("/api/v1/docs/")
    admin_page.locator("#operations-tag-scheduler").click()
    admin_page.locator("#operations-scheduler-scheduler_pause_create .opblock-summary-control").click()
    admin_page.get_by_role("button", name="Try it out").click()
    admin_page.get_by_role("button", name="Execute").click()
    expect(admin_page.locator(".live-responses-table")).to_contain_text('"paused": true')
