import pytest

from runner.rows.arrays import check_utf8


@pytest.mark.parametrize("bad", [b"\xe9", b"\xc3", b"\xed\xa0\x80"])
def test_bytes_that_are_not_utf8_are_found_anywhere(bad):
    good = "é🙂,".encode() * 100
    check_utf8(bytearray(good))
    for data in (bad + good, good + bad):
        with pytest.raises(ValueError, match="UTF8"):
            check_utf8(bytearray(data))
