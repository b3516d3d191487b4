-- Whether a known row has the expected image, from its count of values on: the header, the bitmap of NULLs, byte order,
-- alignment, the epoch, both lengths of text, and numeric in its short, long and special forms. The fourth byte is left
-- out: it has flags about transactions, which no reader needs, and which differ between minor releases.
SELECT to_json(pg_catalog.set_byte(pg_catalog.substr(ladle.row_image(ROW(
           true, -2::int2, NULL::int4, 'ab'::text, 3::int8, 4::int4, 1.5::float4, -2.5::float8, -12345.678::numeric,
           1e-300::numeric, 'NaN'::numeric, '00112233-4455-6677-8899-aabbccddeeff'::uuid, '2000-01-03'::date,
           '00:00:01'::time, '2000-01-01 00:00:02'::timestamp, false, pg_catalog.repeat('x', 130)
       )), 15), 3, 0) OPERATOR(pg_catalog.=) pg_catalog.decode(
           '1100030020fbff010000000000000100feff076162000300000000000000040000000000c03f00000000000004c01381a1010029097c1a'
           '0f2c01b5ff01000700c000112233445566778899aabbccddeeff000200000040420f000000000080841e00000000000000000018020000'
           || pg_catalog.repeat('78', 130), 'hex'))
