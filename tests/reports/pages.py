"""What the tests of the report in a browser share."""

PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}

# Whatever reaches past the screen, and every line of a link that lies outside the link's parent.
CUT_OFF = """() => Array.from(document.querySelectorAll("main *:not(option)")).filter((each) => {
    if (each.getBoundingClientRect().left + each.scrollWidth > 375) return true;
    if (!each.matches("a") || !each.checkVisibility()) return false;
    const range = new Range();
    range.selectNodeContents(each);
    const text = range.getBoundingClientRect(), room = each.parentElement.getBoundingClientRect();
    const bar = each.parentElement.querySelector(".track")?.getBoundingClientRect();
    return text.top < room.top - 1 || text.bottom > (bar?.top ?? room.bottom) + 1;
}).map((each) => each.outerHTML.slice(0, 200))"""


def text_of(locator):
    return " ".join(locator.inner_text().split())


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")


def ids(page):
    return page.locator("article .id").all_text_contents()


def assert_counts_are_lengths(page):
    counts = page.evaluate(
        """() => Array.from(document.querySelectorAll("a .count"), (count) => {
            count.click();
            while (!document.getElementById("more").hidden) document.getElementById("more").click();
            return [Number(count.textContent), document.querySelectorAll("article").length];
        })"""
    )
    assert counts and all(shown == listed for shown, listed in counts)


def assert_fits_a_phone(page):
    unfold(page)
    assert page.evaluate(CUT_OFF) == []
