-- The "request" and "tables" of the job's latest run that named a capture. A later run may fail
-- before it names any, and one that is killed names it only in its note.
ALTER TABLE jobs ADD COLUMN last_capturing TEXT;

CREATE TRIGGER run_names_capture AFTER UPDATE OF note, document ON runs
WHEN new.job IS NOT NULL AND EXISTS (
    SELECT 1 FROM json_each(coalesce(new.note, new.document), '$.tables')
    WHERE json_extract(value, '$.capture') IS NOT NULL)
BEGIN
    UPDATE jobs
    SET last_capturing = json_object(
        'request', json_extract(new.document, '$.request'),
        'tables', json_extract(coalesce(new.note, new.document), '$.tables'))
    WHERE name = new.job;
END;

UPDATE jobs
SET last_capturing = iif(instr(last_run, '"capture":'), last_run, last_success)
WHERE instr(last_run, '"capture":') OR instr(last_success, '"capture":');
