from itertools import pairwise

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from zxrepl.dap.framing import HEADER_BYTES, Decoder, FramingError, encode

fuzzing = settings(max_examples=200, deadline=None, database=None)


@seed(8)
@fuzzing
@given(st.lists(st.dictionaries(st.text(), st.text() | st.integers()), max_size=4), st.lists(st.integers(0, 300)))
def test_messages_survive_any_split(messages, cuts):
    data, decoder = b"".join(map(encode, messages)), Decoder()
    pieces = [data[start:end] for start, end in pairwise([0, *sorted(cuts), len(data) + 300])]
    assert [message for piece in pieces for message in decoder.feed(piece)] == messages


@seed(8)
@fuzzing
@given(st.lists(st.binary(max_size=8) | st.sampled_from([b"Content-Length: ", b"2", b"\r\n\r\n", b"{}", b"[]"])))
def test_any_bytes_give_objects_or_a_framing_error(pieces):
    decoder = Decoder()
    try:
        assert all(isinstance(message, dict) for piece in pieces for message in decoder.feed(piece))
    except FramingError as error:
        assert "message" in str(error)


def test_a_banner_other_headers_and_text_split_in_mid_character():
    data = b'Listening\ncontent-length:10\r\nContent-Type: json\r\n\r\n{"a":"\xc3\xa9"}'
    decoder = Decoder()
    assert [message for byte in data for message in decoder.feed(bytes([byte]))] == [{"a": "é"}]


@pytest.mark.parametrize("data", [b"Content-Length: 999999999999\r\n\r\n", b"x" * (HEADER_BYTES + 1)], ids=len)
def test_nothing_is_buffered_without_bound(data):
    with pytest.raises(FramingError):
        list(Decoder().feed(data))
