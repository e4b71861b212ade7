from playwright.sync_api import expect

TYPES = ["PER", "PRODUCT", "ORG", "LOC"]
SENTENCE = "Ana Ruiz sold Blue Kettle Two in Lima"


def span(start, end, kind):
    return {"start": start, "end": end, "type": kind}


def test_spans_are_made_relabelled_and_deleted(editor):
    screen = editor("spans", [SENTENCE], labels=TYPES)
    screen.press("Shift+ArrowRight", "o", "p", "ArrowRight", "l", "Backspace")
    screen.press("ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "r", "End", "l", "Enter")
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


def test_a_name_shows_at_once_and_its_enter_does_not_save(editor):
    screen = editor("spans", [SENTENCE], labels=TYPES)
    screen.type("/l")
    expect(screen.beneath.first).to_have_text("LOC")
    screen.type("OC\n")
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


def test_a_drag_that_begins_beside_the_words_ignores_the_old_cursor(editor):
    screen = editor("spans", [SENTENCE], labels=TYPES)
    first, last = (screen.words.nth(position).bounding_box() for position in (3, 5))
    for above in (2, 40):
        screen.press("Home")
        screen.page.mouse.move(first["x"] + 20, first["y"] - above)
        screen.page.mouse.down()
        screen.page.mouse.move(first["x"] + 20, first["y"] + 10)
        screen.page.mouse.move(last["x"] + 20, last["y"] + 10)
        screen.page.mouse.up()
        expect(screen.selected).to_have_text(["Blue", "Kettle", "Two"])


def test_a_types_key_colour_and_description_are_the_leads(editor):
    details = {"PER": {"key": "h", "colour": "#cc0000", "description": "A named person"}}
    screen = editor("spans", [SENTENCE], labels=TYPES, label_details=details)
    screen.press("h", "F1")
    expect(screen.page.locator("#dock")).to_contain_text("PER: A named person")
    expect(screen.page.get_by_role("complementary")).to_contain_text("PER A named person")
    expect(screen.words.first).to_have_css("--colour", "#cc0000")
    screen.press("Enter")
    assert screen.exported() == [[span(0, 1, "PER")]]


def test_learned_types_keep_their_keys_after_a_reload(editor):
    screen = editor("spans", ["Kettle", "Ana", "Ruiz"])
    for name in ("PRODUCT", "PER"):
        screen.type(f"/{name}\n\n")
        screen.wait_until_saved()
    screen.page.reload()
    expect(screen.page.locator(".palette .chip", has_text="PRODUCT").locator("kbd")).to_have_text("p")
    expect(screen.page.locator(".palette .chip", has_text="PER").locator("kbd")).to_have_text("e")
