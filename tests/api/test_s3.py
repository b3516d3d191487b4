"""What is particular to S3. The conformance suite has the rest."""

import io
import random
import re
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet
import pytest

from cluster.process import HOST, REPOSITORY, run
from cluster.tls import Certificates, Tunnels
from support.binary import LADLE, environment, run_ladle
from support.docs import run_page
from support.publishing import keys, put
from support.s3_gateway import Gateway, refusal

pytestmark = pytest.mark.slow

MIB = 1 << 20
DATA = random.Random(3).randbytes(11 * MIB)
ROWS = 24_000
RECORDS = ["_SUCCESS", "_manifest.json", "_schema.avsc"]
# Two files of two parts each.
WIDE = {"table": "wide", "format": "csv", "parallelism": 2}


@pytest.fixture
def wide(db):
    db.execute(f"CREATE TABLE wide AS SELECT g AS k, repeat(md5(g::text), 20) AS v FROM generate_series(1, {ROWS}) g")
    db.execute("ANALYZE wide")


@pytest.fixture
def gateway(s3):
    with Gateway(s3) as started:
        yield started


@pytest.fixture
def through(service_options, start_service, s3_lake, gateway):
    """through(env, **settings) starts a service on the gateway. A setting of None is left out."""

    def start(env=None, **settings):
        merged = {**s3_lake.settings, "endpoint": gateway.endpoint, **settings}
        store = {name: value for name, value in merged.items() if value is not None}
        return start_service(**{**service_options, "stores": {"lake": store}}, env=env)

    return start


def csv_keys(lake, target="wide"):
    lines = (line for part in lake.parts(target) for line in io.BytesIO(lake.read(part)))
    return [int(line.partition(b",")[0]) for line in lines if line[:1].isdigit()]


def copies(gateway):
    return [request for request in gateway.requests if "x-amz-copy-source" in request.headers]


def test_other_programs_read_a_partitioned_table(service, db, s3_lake, tmp_path):
    db.load_sample()
    service.run_import(table="emps", format="parquet", partition_by=["deptno"], verify=True)
    # Not through pyarrow's own client, whose AWS library may look for an instance-metadata service.
    table = pyarrow.parquet.read_table(s3_lake.fetch("emps", tmp_path / "copy"))
    found = zip(table["ename"].to_pylist(), table["deptno"].to_pylist(), strict=True)
    assert sorted(found) == sorted(db.rows("SELECT ename, deptno FROM emps"))


@pytest.mark.concurrent
def test_large_files_are_copied_only_where_they_must_be(through, gateway, s3_lake, db, wide):
    service = through()
    for more, copied in [({}, 0), ({"mode": "replace", "verify": True}, 2), ({"mode": "replace"}, 0)]:
        gateway.requests.clear()
        service.run_import(**WIDE, **more)
        assert len(copies(gateway)) == copied
        assert csv_keys(s3_lake) == list(range(1, ROWS + 1))
    service.post("/verifications?wait", {"table": "wide", "source": "wide"}).ok()
    service.run_import(**WIDE, mode="append")
    assert s3_lake.tree() == [
        "wide/",
        *(f"wide/{name}" for name in [*RECORDS, *(f"part-m-0000{n}.csv" for n in range(4))]),
    ]
    db.execute("CREATE TABLE back (LIKE wide)")
    assert service.run_export(table="back", source="wide")["rows"] == 2 * ROWS
    assert db.value("SELECT count(*) FROM (TABLE back EXCEPT TABLE wide) AS other") == 0
    assert s3_lake.uploads() == []


def test_small_and_large_parts_keep_their_order(service, s3_lake, db):
    db.execute(
        """CREATE TABLE wide AS SELECT g AS k, repeat('x', CASE WHEN g BETWEEN 200 AND 300 THEN 70000 ELSE 1 END) AS v
           FROM generate_series(1, 400) g WHERE g NOT BETWEEN 90 AND 202"""
    )
    service.run_import(**{**WIDE, "parallelism": 4}, split_by="k")
    assert sorted(csv_keys(s3_lake)) == sorted(key for (key,) in db.rows("SELECT k FROM wide"))
    listed = [f"wide/{file['name']}" for file in s3_lake.manifest("wide")["files"]]
    assert listed == s3_lake.parts("wide")


def test_a_file_is_copied_in_several_parts(through, gateway, s3_lake, db):
    db.execute("CREATE TABLE wide AS SELECT g AS k, repeat(md5(g::text), 2200) AS v FROM generate_series(1, 1000) g")
    through().run_import(table="wide", format="csv", parallelism=1, mode="append")
    assert len(copies(gateway)) == 2
    assert csv_keys(s3_lake) == list(range(1, 1001))


def test_what_a_reader_sees_meanwhile(through, gateway, s3_lake, wide):
    service = through()
    service.run_import(table="wide", where="k <= 30", format="csv", parallelism=3, split_by="k")
    old = s3_lake.files("wide")
    changes = []

    def watch(request):
        name = re.search(r"/wide/([^?]*)", request.target)
        if name and (request.method == "DELETE" or request.method == "POST" and "uploadId" in request.target):
            changes.append(name[1])
        if b'"committed"' in request.body:
            changes.append(("decided", s3_lake.files("wide") == old, len(s3_lake.uploads())))

    gateway.meddle = watch
    service.run_import(**WIDE, mode="replace")
    assert changes[0] == ("decided", True, 5)
    assert sorted(changes[1:3]) == ["part-m-00000.csv", "part-m-00001.csv"]
    assert changes[3:] == ["part-m-00002.csv", "_schema.avsc", "_manifest.json", "_SUCCESS"]


@pytest.mark.parametrize("point", [rb"^POST \S*uploads=", rb"^PUT \S*partNumber=2"])
def test_a_dead_runs_uploads_are_aborted(service, s3_lake, s3_proxy, wide, point):
    theirs = s3_lake.call("create_multipart_upload", "wide/theirs")
    s3_lake.call("upload_part", "wide/theirs", UploadId=theirs["UploadId"], PartNumber=1, Body=b"x")
    fault = s3_proxy.cut(point, after=True, call=service.kill)
    started = service.start_import(**{**WIDE, "parallelism": 1})
    fault.wait()
    assert s3_lake.uploads() == ["wide/part-m-00000.csv", "wide/theirs"]
    assert not s3_lake.exists("wide")
    assert service.restart().wait(started)["state"] == "succeeded"
    assert (s3_lake.uploads(), s3_lake.list()) == (["wide/theirs"], ["wide"])
    assert csv_keys(s3_lake) == list(range(1, ROWS + 1))


def test_a_stalled_part_can_be_cancelled(service, s3_lake, s3_proxy, wide):
    fault = s3_proxy.stall(rb"^PUT \S*partNumber=1", sent=100_000)
    started = service.start_import(**WIDE)
    fault.wait()
    service.post(f"{started}/cancel")
    assert service.wait(started)["state"] == "cancelled"
    assert (s3_lake.list(), s3_lake.uploads()) == ([], [])


def test_an_upload_that_a_lifecycle_rule_took_publishes_nothing(through, gateway, s3, s3_lake, wide):
    def expire(request):
        if request.method == "PUT" and request.target.endswith("/claim"):
            (first, *_) = s3.client.list_multipart_uploads(Bucket=s3.bucket, Prefix=f"{s3_lake.root}/")["Uploads"]
            s3.client.abort_multipart_upload(Bucket=s3.bucket, Key=first["Key"], UploadId=first["UploadId"])

    gateway.meddle = expire
    assert "nothing was published" in through().failed_import(**WIDE)
    assert (s3_lake.list(), s3_lake.uploads()) == ([], [])


def test_an_upload_that_is_lost_after_the_commit_spares_the_old_files(through, gateway, s3, s3_lake):
    def expire(request):
        if b'"committed"' in request.body:
            key = f"{s3_lake.root}/t/part-m-00000.avro"
            (upload,) = s3.client.list_multipart_uploads(Bucket=s3.bucket, Prefix=key)["Uploads"]
            s3.client.abort_multipart_upload(Bucket=s3.bucket, Key=key, UploadId=upload["UploadId"])

    service = through()
    put(service, 1)
    put(service, 2, "append")
    gateway.meddle = expire
    for _ in range(2):
        assert "delete .ladle-t/" in service.failed_import(query="SELECT 3 AS k", target_dir="t", mode="replace")
    assert keys(s3_lake) == [1, 2]
    gateway.meddle = lambda request: None
    s3_lake.delete(".ladle-t")
    put(service, 4, "replace")
    assert keys(s3_lake) == [4]


def test_an_upload_that_a_later_one_overtook_publishes_nothing(through, gateway, service, s3_lake, wide):
    def overtake(request):
        if request.method == "PUT" and request.target.endswith("/claim"):
            service.run_import(**WIDE, mode="replace", where="k > 1")

    gateway.keep_the_later_write()
    slow = through()
    slow.run_import(**WIDE)
    gateway.meddle = overtake
    assert "nothing was published" in slow.failed_import(**WIDE, mode="replace")
    assert (csv_keys(s3_lake), s3_lake.uploads()) == (list(range(2, ROWS + 1)), [])


def test_a_completion_without_effect_fails_the_run(through, gateway, s3_lake, wide):
    def intrude(request):
        if b'"committed"' in request.body:
            s3_lake.write("wide/part-m-00000.csv", "theirs")

    gateway.keep_the_later_write()
    gateway.meddle = intrude
    assert "another writer of that key" in through().failed_import(**WIDE)
    assert not s3_lake.exists("wide/_SUCCESS")


def test_a_repeated_delete_spares_a_later_runs_equal_file(through, service, s3_lake, s3_proxy):
    request = {"query": "SELECT 1 AS k", "target_dir": "t", "format": "csv"}
    rival = through()

    def publish_again():
        rival.run_import(**request, mode="append")

    service.run_import(**request)
    publish_again()
    lost = s3_proxy.cut(rb"^DELETE \S*/t/part-m-00001", call=publish_again)
    service.run_import(**request, mode="replace")
    assert lost.fired
    assert (csv_keys(s3_lake, "t"), s3_lake.manifest("t")["rows"]) == ([1, 1], 2)


def test_a_delete_that_is_held_up_spares_a_later_runs_equal_file(through, service, s3_lake, s3_proxy):
    request = {"query": "SELECT 1 AS k", "target_dir": "t", "format": "csv"}
    rival = through()
    service.run_import(**request)
    service.run_import(**request, mode="append")
    held = s3_proxy.stall(rb"^DELETE \S*/t/part-m-00001")
    run = service.start_import(**request, mode="replace")
    held.wait()
    rival.run_import(**request, mode="append")
    held.release()
    assert service.wait(run)["state"] == "succeeded"
    assert (csv_keys(s3_lake, "t"), s3_lake.manifest("t")["rows"]) == ([1, 1], 2)


def test_clearing_up_spares_a_rivals_upload_that_has_no_part_yet(through, gateway, service, s3_lake, s3_proxy):
    rivals = []

    def refuse(request):
        if request.method == "POST" and request.target.endswith("uploads="):
            return refusal(403, "AccessDenied")
        if request.method == "GET" and "uploads=" in request.target and not rivals:
            fault = s3_proxy.stall(rb"^PUT \S*/t\?partNumber")
            rivals.append((fault, pool.submit(service.put, "/files/t", data="theirs")))
            fault.wait()
        return None

    gateway.meddle = refuse
    with ThreadPoolExecutor() as pool:
        through().put("/files/t", data="ours").problem(403)
        ((fault, rival),) = rivals
        left = s3_lake.uploads()
        fault.release()
        assert left == ["t"]
        rival.result().ok(201)
    assert (s3_lake.files(), s3_lake.uploads()) == ({"t": b"theirs"}, [])


def test_tls_with_a_private_ca(through, s3, s3_lake, tmp_path):
    certificates = Certificates(tmp_path / "tls")
    with Tunnels() as tunnels:
        endpoint = f"{HOST}:{tunnels.to(s3.port, accept=certificates.server)}"
        assert "certificate" in through(endpoint=endpoint).put("/files/f", data="x").problem()
        through({"AWS_CA_BUNDLE": certificates.ca_file}, endpoint=endpoint).put("/files/f", data=DATA).ok(201)
    assert s3_lake.read("f") == DATA


def test_cut_transfers_go_on(service, s3_lake, s3_proxy):
    faults = [
        s3_proxy.cut(rb"^PUT \S*partNumber=2", sent=MIB),
        s3_proxy.cut(rb"^PUT \S*partNumber=3", after=True),
        s3_proxy.cut(rb"^POST \S*uploadId", after=True),
    ]
    service.put("/files/f?overwrite=false", data=DATA).ok(201)
    faults.append(s3_proxy.cut(rb"^GET \S*/f ", received=MIB, times=2))
    assert service.get("/files/f").body == s3_lake.read("f") == DATA
    assert [fault.fired for fault in faults] == [1, 1, 1, 2]


def test_a_download_never_joins_two_versions(service, s3_lake, s3_proxy):
    s3_lake.write("f.csv", "k\n" + "1\n" * MIB)
    other = "k\n" + "2\n" * MIB
    s3_proxy.cut(
        rb"(?s)^GET \S*/f.csv .*Range: bytes=\d+-\d{7}", received=MIB, call=lambda: s3_lake.write("f.csv", other)
    )
    assert "replaced while it was read" in service.failed_import(source="f.csv", target_dir="t")


def test_damage_and_refusals_that_pass_are_outlasted(through, gateway, s3_lake):
    def damage(request):
        request.body = request.body[:-1] + bytes([request.body[-1] ^ 1])

    troubles = {
        "partNumber=1": damage,
        "partNumber=2": lambda _: refusal(503, "SlowDown"),
        r"\?uploadId": lambda request: refusal(200, "InternalError"),
    }

    def meddle(request):
        due = [sign for sign in troubles if request.method != "GET" and re.search(sign, request.target)]
        return troubles.pop(due[0])(request) if due else None

    gateway.meddle = meddle
    through().put("/files/f", data=DATA).ok(201)
    assert (troubles, s3_lake.read("f") == DATA) == ({}, True)


def test_a_late_file_is_not_overwritten(service, s3_lake, s3_proxy):
    s3_proxy.call(lambda: s3_lake.write("f", "theirs"), rb"^POST \S*uploadId")
    assert "already exists" in service.put("/files/f?overwrite=false", data="ours").problem(409)
    assert (s3_lake.files(), s3_lake.uploads()) == ({"f": b"theirs"}, [])


def test_listings_span_pages(service, s3_lake):
    names = [f"{number:04}" for number in range(1100)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: s3_lake.write(f"d/{name}", ""), names))
    assert [entry["name"] for entry in service.get("/files/d?limit=5000").ok()["files"]] == names
    service.delete("/files/d").ok(204)
    assert s3_lake.list() == []


def test_pages_follow_names_where_keys_sort_otherwise(through, gateway, s3_lake):
    """AWS lists "a/" after "a.3", and SeaweedFS before "a.1"."""
    names = ["a", "a.1", "a.2", "a.3", "a.4", "b"]
    for name in names:
        s3_lake.write("a/x" if name == "a" else name, "")

    def as_aws(request):
        if (
            "delimiter" in request.target
            and "start-after" not in request.target
            and "continuation" not in request.target
        ):
            request.target += f"&start-after={s3_lake.root}%2Fa"

    gateway.meddle = as_aws
    assert [entry["name"] for entry in through().get("/files?limit=2").ok()["files"]] == ["a", "a.1"]


def test_a_server_that_ignores_conditions_is_refused(through, gateway, s3_lake):
    gateway.ignore_conditions("PUT", "POST", "DELETE")
    assert "single_writer" in through().failed_import(query="SELECT 1 AS k", target_dir="t")
    assert s3_lake.list() == []

    service = through(single_writer=True)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: put(service, number, "append"), range(6)))
    assert sorted(keys(s3_lake)) == list(range(6))
    put(service, 7, "replace")
    assert (keys(s3_lake), s3_lake.list()) == ([7], ["t"])


def test_without_conditional_deletes_the_claim_stays(through, gateway, s3_lake):
    gateway.ignore_conditions("DELETE")
    services = [through(), through()]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: put(services[number % 2], number, "append"), range(6)))
    assert sorted(keys(s3_lake)) == list(range(6))
    put(services[0], 7, "replace")
    assert (keys(s3_lake), s3_lake.list(".ladle-t")) == ([7], ["claim"])
    assert not any(request.method == "DELETE" and request.target.endswith("/claim") for request in gateway.requests)


def test_refusals_say_why(start_service, s3, s3_lake):
    def store(**settings):
        return {**s3_lake.settings, **settings}

    s3_lake.write("f", "x")
    stores = {
        "secret": store(secret_access_key="hunter2"),
        "bucket": store(url="s3://missing/x"),
        "reader": store(access_key_id=s3.reader[0], secret_access_key=s3.reader[1]),
        "keyless": {"url": s3_lake.url, "endpoint": s3.endpoint},
        "closed": store(endpoint=environment()["AWS_ENDPOINT_URL"]),
    }
    service = start_service(stores=stores)
    assert "check the secret access key" in service.get("/files/f?store=secret").problem(403)
    assert "create the bucket" in service.get("/files?store=bucket").problem(400)
    assert service.get("/files/f?store=reader").body == b"x"
    assert "policy" in service.put("/files/g?store=reader", data="x").problem(403)
    assert "AWS_ACCESS_KEY_ID" in service.get("/files/f?store=keyless").problem(403)
    assert "endpoint" in service.get("/files/f?store=closed").problem(503)
    assert "hunter2" not in service.log + service.get("/stores").text
    with pytest.raises(RuntimeError, match="s3://BUCKET/PATH") as refused:
        start_service(stores={"lake": "s3a://key:hunter2@lake/x"})
    assert "hunter2" not in str(refused.value)


NO_KEYS = {"access_key_id": None, "secret_access_key": None}


def test_a_session_token_is_renewed_from_its_file(through, gateway, s3, s3_lake, tmp_path):
    def save(token):
        keys = f"aws_access_key_id = ASIA1\naws_secret_access_key = {s3.secret_key}\naws_session_token = {token}"
        (tmp_path / "credentials").write_text(f"[default]\n{keys}\n")

    gateway.token = "first/token=="
    save(gateway.token)
    service = through({"AWS_SHARED_CREDENTIALS_FILE": tmp_path / "credentials"}, **NO_KEYS)
    put(service, 1)
    gateway.token = "second/token=="
    problem = service.get("/files/t/_SUCCESS").problem(403)
    assert "renew the session token" in problem and "first/token" not in problem + service.log
    save(gateway.token)
    put(service, 2, "append")
    assert keys(s3_lake) == [1, 2]


@pytest.mark.parametrize("style", ["plain", "windows"])
def test_profiles(through, gateway, s3, s3_lake, tmp_path, style):
    files = {
        "config": """[profile  work]
; where it is
region\xa0="eu-north-1" # Stockholm
s3 =
  addressing_style = virtual

[profile role]
role_arn = arn:aws:iam::1:role/r
""",
        "credentials": f"""[work]
AWS_ACCESS_KEY_ID: WORK
aws_secret_access_key  =  {s3.secret_key}\x20
[default]
aws_access_key_id = OTHER
aws_secret_access_key = wrong
""",
    }
    (tmp_path / ".aws").mkdir()
    for name, text in files.items():
        saved = text if style == "plain" else "\ufeff" + text.replace("\n", "\r\n")
        (tmp_path / ".aws" / name).write_bytes(saved.encode())
    env = {"HOME": tmp_path, "AWS_CONFIG_FILE": None, "AWS_SHARED_CREDENTIALS_FILE": None}
    gateway.region = "eu-north-1"
    s3_lake.write("f", "x")

    work = through({**env, "AWS_PROFILE": "work"}, endpoint=f"http://s3.localhost:{gateway.server_port}", **NO_KEYS)
    assert work.get("/files/f").body == b"x"
    assert {request.headers["host"].partition(":")[0] for request in gateway.requests} == {"lake.s3.localhost"}
    assert len(gateway.requests) == 3

    variables = {"AWS_ACCESS_KEY_ID": "ENV", "AWS_SECRET_ACCESS_KEY": s3.secret_key}
    assert "secret access key" in through(env, **NO_KEYS).get("/files/f").problem(403)
    assert through({**env, **variables}, **NO_KEYS).get("/files/f").body == b"x"
    assert "export-credentials" in through({**env, **variables}, profile="role", **NO_KEYS).get("/files/f").problem(403)
    with pytest.raises(RuntimeError, match='has the profile "wrok"'):
        through(env, profile="wrok")


def test_the_buckets_region_is_learnt(through, gateway, s3_lake):
    gateway.region = "ap-south-1"
    put(through(), 1)
    assert keys(s3_lake) == [1]


def test_another_process_uploads_into_a_staging(s3_lake):
    program = LADLE.parent / "unit/test_staging"
    variant = [] if LADLE.parent.name == "build" else [f"VARIANT={LADLE.parent.name}"]
    run(["make", "-s", *variant, program.relative_to(REPOSITORY)], cwd=REPOSITORY)
    run([program, s3_lake.url], env=environment(s3_lake.command_env))
    assert (s3_lake.tree(), s3_lake.uploads()) == (["t/", "t/large", "t/small"], [])


def test_s3a_paths_on_the_command_line(s3, s3_lake, db):
    db.load_sample()
    db.execute("CREATE TABLE back (LIKE emps)")
    path = f"s3a://{s3.bucket}/{s3_lake.root}/emps"
    done = run_ladle("import", "--connect", db.url, "--table", "emps", "--target-dir", path, env=s3_lake.command_env)
    assert done.returncode == 0, done.stderr
    assert s3_lake.manifest("emps")["rows"] == 14

    settings = {
        "endpoint": s3.endpoint.removeprefix("http://"),
        "connection.ssl.enabled": "false",
        "access.key": s3.access_key,
        "secret.key": "wrong",
        f"bucket.{s3.bucket}.secret.key": s3.secret_key,
    }
    flags = [f"-Dfs.s3a.{name}={value}" for name, value in settings.items()]
    done = run_ladle("export", *flags, "--connect", db.url, "--table", "back", "--export-dir", path)
    assert done.returncode == 0, done.stderr
    assert db.value("SELECT count(*) FROM back") == 14
    assert s3.secret_key not in done.stderr + done.stdout


def test_a_service_is_asked_for_the_store_of_an_s3a_path(service, s3, s3_lake, db):
    db.load_sample()
    flags = ["--server", service.url, "--table", "emps", "--target-dir", f"s3a://{s3.bucket}/{s3_lake.root}/w/emps"]
    done = run_ladle("import", *flags, env={"LADLE_TOKEN": service.token})
    assert done.returncode == 0, done.stderr
    assert s3_lake.manifest("w/emps")["rows"] == 14
    assert service.get("/files").ok()["files"] == [{"name": "w", "type": "directory", "bytes": 0, "modified": None}]


def test_the_s3_page_runs(service, db, s3_lake, tmp_path):
    db.load_sample()
    run_page("s3", service, tmp_path)
    assert s3_lake.manifest("emps")["rows"] == 14
