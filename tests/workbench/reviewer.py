"""A run to review, and someone who reviews it in a browser."""

from playwright.sync_api import expect

from tests.reports.records import flip

GREAT, AWFUL = "the film was great.", "the film was awful."


def edits(count):
    """Every third is brittle, and every fifth aims at positive. The labels are 1 and 2."""
    records = []
    for n in range(1, count + 1):
        old, new = (f"{text} {n}" for text in (GREAT, AWFUL))
        facts = {"id": f"r{n}", "field": "text", "input": {"text": old, "label": "positive"}}
        record = flip(old, new, "negative" if n % 5 else "positive", **facts)
        record.verdict = "meaningful" if n % 3 else "brittle"
        record.original_probs = dict(sorted(record.original_probs.items()))
        records.append(record)
    return records


class Reviewer:
    def __init__(self, page, served, folder):
        self.page, self.served, self.folder = page, served, folder
        self.sees("#left", " ")

    def sees(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)

    def is_at(self, number):
        expect(self.page.locator("#number")).to_have_value(str(number))
        expect(self.page.locator("#current[aria-busy]")).to_have_count(0)

    def presses(self, keys, then_at=None):
        self.page.keyboard.type(keys)
        if then_at:
            self.is_at(then_at)

    def starts(self):
        self.page.click("#current h3")
        return self

    def stored(self):
        """By the number that the page shows, once the page has nothing left to send."""
        self.page.dispatch_event("#open-export", "click")
        self.page.click("#close-export")
        on = self.folder.decisions().on
        made = (on(record) for record in self.folder.edits if record.edited is not None)
        return {number: tuple(each) for number, each in enumerate(made, 1) if any(each)}

    def corrects(self, text):
        self.page.click("[data-key=c]")
        self.page.fill("#corrected:focus", text)
        return self

    def goes_to(self, number):
        self.page.click(f"#edits [value='{number - 1}']")
        self.is_at(number)
