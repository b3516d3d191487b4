"""A job knows its capture, however its runs have ended."""

SLOTS = "SELECT count(*) FROM pg_replication_slots WHERE database = current_database()"
PUBLICATIONS = "SELECT count(*) FROM pg_publication"


def test_deleting_a_job_whose_first_run_was_killed_drops_its_publication(service, db, db_proxy):
    db.execute("CREATE TABLE t (k int PRIMARY KEY)")
    service.put("/jobs/t", {"import": {"table": "t", "incremental": {"method": "log"}}}).ok(201)
    reading = db_proxy.stall(rb"COPY ")
    path = service.post("/jobs/t/runs").headers["Location"]
    reading.wait()
    service.kill()
    db_proxy.cut(times=None)
    db_proxy.cut_all()
    assert service.restart().wait(path)["state"] == "failed"
    db_proxy.clear()
    db.wait_for(f"SELECT ({SLOTS}) = 0")
    assert db.value(PUBLICATIONS) == 1
    service.delete("/jobs/t").ok(204)
    assert db.value(PUBLICATIONS) == 0
