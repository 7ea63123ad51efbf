"""Ways to look at the page as a user does."""

ATTACK = "</script><script>document.title='run'</script>"
DOOR = "the green door ||| la porte verte"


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
