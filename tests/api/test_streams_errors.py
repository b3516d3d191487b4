"""What a stream says when its input, its files or its directory are not as they should be."""

import json

import pytest

from cluster.process import wait_until
from support.streams import Stream


@pytest.fixture
def service(start_service, lake):
    return start_service(stores={"lake": lake.settings})


@pytest.fixture
def stream(service, lake):
    return Stream(service, lake, columns={"id": "int64"})


def test_a_body_that_gives_no_columns_fixes_none(service, lake):
    stream = Stream(service, lake)
    assert "no field" in stream.send("{}\n").problem(422)
    assert "source_text." in stream.send(b"id,name\n1,\xe9\n", "text/csv").problem(422)
    stream.send([{"id": 1}]).ok()
    assert stream.values() == [1]


def test_lines_need_their_column(stream):
    assert '"line"' in stream.send("started\n", input="lines").problem(422)


def test_an_exact_name_takes_its_column_first(stream):
    stream.send("ID,id\n1,2\n", "text/csv").ok()
    [row] = stream.rows()
    assert row["id"] == 2 and json.loads(row["_extra"]) == {"ID": "1"}


def test_a_damaged_definition_stops_the_start_and_costs_no_record(stream, service):
    stream.send([{"id": 1}]).ok()
    service.kill()
    saved = stream.directory / "stream.json"
    text = saved.read_text()
    saved.write_text(text[:20])
    with pytest.raises(RuntimeError, match="stream.json is damaged"):
        service.restart()
    saved.write_text(text.replace('"int64"', '"string"'))
    service.restart()
    assert "another definition" in service.post(f"{stream.route}/flush").problem(422)
    saved.write_text(text)
    service.restart()
    assert stream.values() == [1]


def test_a_deletion_that_was_cut_short_is_finished(stream, service, lake):
    stream.send([{"id": 1}]).ok()
    service.kill()
    (stream.directory / "stream.json").unlink()
    service.restart()
    service.get(stream.route).problem(404)
    assert Stream(service, lake, columns={"id": "int64"}).values() == []


def test_a_stream_that_cannot_publish_shows_it_and_is_not_deleted(stream, service, lake):
    stream.send([{"id": 1}]).ok()
    stream.flush()
    manifest = lake.read("events/_manifest.json")
    lake.write("events/_manifest.json", manifest[:20])
    stream.send([{"id": 2}]).ok()
    assert "stay in its spool" in service.delete(stream.route).problem(422)
    assert 'ladle_stream_failing{name="events"} 1' in service.get("/metrics").text
    lake.write("events/_manifest.json", manifest)
    wait_until(lambda: stream.show()["error"] is None, "the stream to try again")
    assert stream.values() == [1, 2]
