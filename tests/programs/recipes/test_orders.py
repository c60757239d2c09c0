from orders import Item, line_total


def test_ten_earn_the_bulk_discount():
    item, rules = Item("bolt", 10, 2.5), {"bulk": 0.1, "min_qty": 10}
    assert line_total(item, rules) == 22.5


def test_nine_do_not():
    assert line_total(Item("bolt", 9, 2.5), {"bulk": 0.1, "min_qty": 10}) == 22.5
