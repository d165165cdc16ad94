from hypothesis import example, given
from hypothesis import strategies as st
from pathvalidate import is_valid_filename

from artifacts.names import disk_names, display_name


@given(st.lists(st.text(max_size=400) | st.sampled_from(["a.txt", "A.TXT", "a (2).txt"]), max_size=6))
@example(["CON", "nul.txt", "a:b?.txt", "trailing. ", "..", "长" * 300 + ".pdf", "长" * 301 + ".pdf", "x." + "😀" * 15])
def test_disk_names_are_legal_everywhere_and_all_different(names):
    safe = disk_names(names)
    assert len({name.casefold() for name in safe}) == len(names)
    assert all(is_valid_filename(name) and len(name.encode()) <= 255 and name.strip(".") for name in safe)


def test_ordinary_names_are_left_alone():
    assert disk_names(["意见书.docx", "memo.txt", "memo.txt"]) == ["意见书.docx", "memo.txt", "memo (2).txt"]


def test_a_name_cannot_disguise_its_type_or_break_a_header():
    assert display_name("invoice\u202efdp.exe\r\n") == "invoicefdp.exe"
