"""A reply of HDFS that is cut short, wherever, is asked for again."""

import itertools

import pytest


@pytest.mark.slow
@pytest.mark.parametrize("point", [rb"op=GETFILESTATUS", rb"op=LISTSTATUS", rb"op=OPEN", rb"op=OPEN.*namenoderpc"])
def test_a_cut_reply_is_not_taken_for_an_empty_one(service, hdfs_lake, hdfs_proxy, point):
    hdfs_lake.write("in/file", "content")
    for offset in itertools.count(10, 29):
        fault = hdfs_proxy.cut(point, received=offset)
        assert [file["name"] for file in service.get("/files/in").ok()["files"]] == ["file"], offset
        assert service.get("/files/in/file").body == b"content", offset
        if not fault.fired or offset > 700:
            break
    assert offset > 100
