from checklist import sql


def test_a_doubled_percent_sign_is_no_parameter(db):
    [row] = sql.select("SELECT '%%s and 100%%' AS written, %s AS given", ["%s"])
    assert row == ("%s and 100%", "%s")
