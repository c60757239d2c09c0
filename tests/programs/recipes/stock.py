"""Counts stock from a feed, with a bug: one record is not JSON."""
import json

FEED = ['{"sku": "bolt", "qty": 10}', "{'sku': 'nut', 'qty': 40}", '{"sku": "gear", "qty": 2}']


def count(feed):
    total = 0
    for number, record in enumerate(feed, 1):
        total += json.loads(record)["qty"]
    return total


print(count(FEED))
