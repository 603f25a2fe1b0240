def test_shot(admin_page):
    page=admin_page; page.goto("/routines/import/")
    page.get_by_label("Files").set_input_files({"name":"a.csv","mimeType":"text/csv","buffer":"name;schedule;module\nЗакрытие;EOM - 2 working days at 9;job".encode("cp1251")})
    page.locator("#remarks").wait_for(); page.screenshot(path="/tmp/rd/a.png")
    page.get_by_label("Code page").select_option("cp1251"); page.get_by_text("Закрытие").first.wait_for()
