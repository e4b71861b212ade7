from playwright.sync_api import expect

TYPES = ["PER", "PRODUCT", "ORG", "LOC"]
SENTENCE = "Ana Ruiz sold Blue Kettle Two in Lima"


def span(start, end, kind):
    return {"start": start, "end": end, "type": kind}


def test_spans_are_made_relabelled_and_deleted(editor):
    screen = editor("spans", [SENTENCE], labels=TYPES)
    screen.press("Shift+ArrowRight", "o", "p", "ArrowRight", "l", "Backspace")
    screen.press("ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "r", "End", "4", "Enter")
    assert screen.exported() == [[span(0, 2, "PER"), span(3, 6, "PRODUCT"), span(7, 8, "LOC")]]


def test_edges_move_but_never_into_another_span(editor):
    screen = editor("spans", [SENTENCE], labels=TYPES)
    screen.press("p", "ArrowRight", "ArrowRight", "p", "[", "[")
    expect(screen.message).to_have_text("Another span is in the way.")
    screen.press("}", "}", "{", "Enter")
    assert screen.exported() == [[span(0, 1, "PER"), span(1, 4, "PER")]]


def test_no_entities_is_an_answer(editor):
    screen = editor("spans", ["Nothing happened"], labels=TYPES)
    expect(screen.page.locator("#dock")).to_contain_text("No entities")
    screen.press("Enter")
    assert screen.exported() == [[]]
    expect(screen.page.get_by_role("heading", name="All done")).to_be_visible()


def test_a_type_given_by_name_is_not_changed_by_the_rest_of_the_name(editor):
    screen = editor("spans", [SENTENCE], labels=TYPES)
    screen.type("/loc")
    screen.press("End", "o", "Enter")
    assert screen.exported() == [[span(0, 1, "LOC"), span(7, 8, "ORG")]]


def test_a_project_without_types_takes_new_ones(editor):
    screen = editor("spans", [SENTENCE])
    screen.type("/Person")
    screen.press("Enter", "End", "p", "Enter")
    assert screen.exported() == [[span(0, 1, "Person"), span(7, 8, "Person")]]


def test_by_mouse(editor):
    screen = editor("spans", [SENTENCE], labels=TYPES)
    screen.words.nth(3).drag_to(screen.words.nth(5))
    screen.click("PRODUCT")
    screen.words.nth(7).click()
    screen.click("LOC")
    screen.press("Enter")
    assert screen.exported() == [[span(3, 6, "PRODUCT"), span(7, 8, "LOC")]]
