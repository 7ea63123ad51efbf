"""Ways to look at the page as a user does."""

import json
import re

ATTACK = "</script><script>document.title='run'</script>"
DOOR = "the green door ||| la porte verte"


def data_of(html):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])


def linked_words(html):
    """The words that the first pair's links join."""
    pair = data_of(html)["pairs"][0]
    return [
        [side["words"][k] for side, k in zip(pair["sides"], link["ends"], strict=True)] for link in pair["links"]["own"]
    ]


def word(page, text):
    return page.get_by_role("button", name=text, exact=True)


def lit(page):
    return page.locator(".word.lit").all_inner_texts()


def status(page, pair=0):
    return page.locator(".status").nth(pair).text_content()


def order(page):
    return [int(title.split()[1]) for title in page.locator(".pair h2").all_text_contents()]


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def centre(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2
