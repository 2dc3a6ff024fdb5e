-- This also runs on Synapse, which has no CREATE OR ALTER, RETURN or default parameter, and no DDL in a transaction.
IF EXISTS (SELECT 1 FROM adfgen.schema_version WHERE component = 'warehouse' AND version > 1)
    THROW 50000, N'A later adfgen set up this warehouse. Upgrade adfgen.', 1;
GO
-- The current file rows of a table say what it holds. They change with its rows, so the two cannot drift apart.
IF OBJECT_ID(N'adfgen.load_log', N'U') IS NULL
CREATE TABLE adfgen.load_log (
    load_name nvarchar(255) NOT NULL,
    run_id nvarchar(64) NOT NULL,
    event varchar(5) NOT NULL,
    logged_at datetime2(3) NOT NULL,
    file_count int NULL,
    schema_name nvarchar(128) NULL,
    table_name nvarchar(128) NULL,
    file_name nvarchar(2000) NULL,
    row_count bigint NULL,
    is_current bit NULL,
    origin nvarchar(130) NULL,
    load_order bigint NULL,
    landed_by nvarchar(64) NULL,
    range_kind nvarchar(4000) NULL,
    range_from decimal(38, 10) NULL,
    range_to decimal(38, 10) NULL,
    overlapped_by bigint NULL
);
GO
IF OBJECT_ID(N'adfgen.log_load_start', N'P') IS NULL EXEC(N'CREATE PROCEDURE adfgen.log_load_start AS SELECT 1');
GO
ALTER PROCEDURE adfgen.log_load_start @load_name nvarchar(255), @run_id nvarchar(64), @file_count int
AS
BEGIN
    IF NOT EXISTS (SELECT 1 FROM adfgen.load_log WHERE run_id = @run_id AND event = 'start')
        INSERT INTO adfgen.load_log (load_name, run_id, event, logged_at, file_count)
        SELECT @load_name, @run_id, 'start', SYSUTCDATETIME(), @file_count;
END;
GO
IF OBJECT_ID(N'adfgen.read_positions', N'P') IS NULL EXEC(N'CREATE PROCEDURE adfgen.read_positions AS SELECT 1');
GO
-- The last load_order of each table that exists, as one text for the control database. No quoted name holds '[]['.
ALTER PROCEDURE adfgen.read_positions @origin nvarchar(130), @schema_name nvarchar(128)
AS
BEGIN
    SELECT CONCAT(N'text:', STRING_AGG(CAST(entry AS nvarchar(max)), N'')) AS positions
    FROM (
        SELECT N'[]' + QUOTENAME(table_name) + N'=' + RIGHT(CONCAT(N'0000000000000000000', MAX(load_order)), 19) AS entry
        FROM adfgen.load_log
        WHERE is_current = 1 AND origin = @origin AND schema_name = @schema_name AND table_name IN (
            SELECT TABLE_NAME COLLATE Latin1_General_CI_AS FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = @schema_name
        )
        GROUP BY table_name
    ) AS entries;
END;
GO
IF OBJECT_ID(N'adfgen.forget_files', N'P') IS NULL EXEC(N'CREATE PROCEDURE adfgen.forget_files AS SELECT 1');
GO
ALTER PROCEDURE adfgen.forget_files @schema_name nvarchar(128), @table_name nvarchar(128)
AS
BEGIN
    UPDATE adfgen.load_log SET is_current = 0
    WHERE is_current = 1 AND schema_name = @schema_name AND table_name = @table_name;
END;
GO
IF OBJECT_ID(N'adfgen.empty_table', N'P') IS NULL EXEC(N'CREATE PROCEDURE adfgen.empty_table AS SELECT 1');
GO
-- The next load fills the table afresh. The log goes first: a table that lacks what its log claims would stay so.
ALTER PROCEDURE adfgen.empty_table @schema_name nvarchar(128), @table_name nvarchar(128)
AS
BEGIN
    DECLARE @target nvarchar(600) = QUOTENAME(@schema_name) + N'.' + QUOTENAME(@table_name);
    DECLARE @truncate nvarchar(700) = N'TRUNCATE TABLE ' + @target;
    EXEC adfgen.forget_files @schema_name, @table_name;
    IF OBJECT_ID(@target, N'U') IS NOT NULL EXEC sp_executesql @truncate;
END;
GO
IF OBJECT_ID(N'adfgen.ensure_table', N'P') IS NULL EXEC(N'CREATE PROCEDURE adfgen.ensure_table AS SELECT 1');
GO
ALTER PROCEDURE adfgen.ensure_table @schema_name nvarchar(128), @table_name nvarchar(128), @stage_name nvarchar(400)
AS
BEGIN
    SET XACT_ABORT ON;
    DECLARE @target nvarchar(max) = QUOTENAME(@schema_name) + N'.' + QUOTENAME(@table_name);
    DECLARE @no_rows nvarchar(max) = N' FROM adfgen.' + QUOTENAME(@stage_name) + N' WHERE 1 = 0';
    DECLARE @create nvarchar(max) = N'SELECT * INTO ' + @target + @no_rows;
    DECLARE @is_synapse bit = CASE WHEN CAST(SERVERPROPERTY('EngineEdition') AS int) = 6 THEN 1 ELSE 0 END;
    -- Synapse's default kind of table cannot hold long text.
    IF @is_synapse = 1
        SET @create = N'CREATE TABLE ' + @target + N' WITH (HEAP, DISTRIBUTION = ROUND_ROBIN) AS SELECT *' + @no_rows;
    IF OBJECT_ID(@target, N'U') IS NULL
    BEGIN
        -- A table may only be hidden for want of a grant, and must then keep its log.
        IF @is_synapse = 0 BEGIN TRANSACTION;
        EXEC adfgen.forget_files @schema_name, @table_name;
        EXEC sp_executesql @create;
        IF @is_synapse = 0 COMMIT TRANSACTION;
    END;
END;
GO
IF OBJECT_ID(N'adfgen.drop_stage', N'P') IS NULL EXEC(N'CREATE PROCEDURE adfgen.drop_stage AS SELECT 1');
GO
ALTER PROCEDURE adfgen.drop_stage @stage_name nvarchar(400)
AS
BEGIN
    DECLARE @drop nvarchar(400) = N'DROP TABLE adfgen.' + QUOTENAME(@stage_name);
    IF OBJECT_ID(N'adfgen.' + QUOTENAME(@stage_name), N'U') IS NOT NULL EXEC sp_executesql @drop;
END;
GO
IF OBJECT_ID(N'adfgen.upsert_statement', N'P') IS NULL
    EXEC(N'CREATE PROCEDURE adfgen.upsert_statement AS SELECT 1');
GO
-- Parquet allows no comma in a column's name, so @key_columns is a list with commas.
ALTER PROCEDURE adfgen.upsert_statement
    @stage_name nvarchar(400), @target nvarchar(600), @columns nvarchar(max), @key_columns nvarchar(4000),
    @order_column nvarchar(255), @statement nvarchar(max) OUTPUT
AS
BEGIN
    DECLARE @stage nvarchar(max) = N'adfgen.' + QUOTENAME(@stage_name);
    DECLARE @wanted nvarchar(max) = N',' + REPLACE(@key_columns, N' ', N'') + N',';
    DECLARE @keys nvarchar(max) = (
        SELECT STRING_AGG(CAST(QUOTENAME(COLUMN_NAME) AS nvarchar(max)), N',')
        FROM INFORMATION_SCHEMA.COLUMNS
        WHERE TABLE_SCHEMA = N'adfgen' AND TABLE_NAME = @stage_name AND CHARINDEX(N',' + COLUMN_NAME + N',', @wanted) > 0
    );
    DECLARE @same_key nvarchar(max) = (
        SELECT STRING_AGG(
            CAST(N'adfgen_staged.' AS nvarchar(max)) + QUOTENAME(COLUMN_NAME)
                + N' = ' + @target + N'.' + QUOTENAME(COLUMN_NAME),
            N' AND '
        )
        FROM INFORMATION_SCHEMA.COLUMNS
        WHERE TABLE_SCHEMA = N'adfgen' AND TABLE_NAME = @stage_name AND CHARINDEX(N',' + COLUMN_NAME + N',', @wanted) > 0
    );
    DECLARE @order nvarchar(max) = (
        SELECT QUOTENAME(COLUMN_NAME)
        FROM INFORMATION_SCHEMA.COLUMNS
        WHERE TABLE_SCHEMA = N'adfgen' AND TABLE_NAME = @stage_name AND COLUMN_NAME = @order_column
    );
    DECLARE @message nvarchar(2048) = CONCAT(N'The file lacks a column of the key (', @key_columns, N').');
    IF @keys IS NULL OR LEN(@keys) - LEN(REPLACE(@keys, N',', N'')) + 2 <> LEN(@wanted) - LEN(REPLACE(@wanted, N',', N''))
        THROW 50000, @message, 1;

    DECLARE @newest nvarchar(max) = N'(SELECT *, RANK() OVER (PARTITION BY ' + @keys + N' ORDER BY '
        + COALESCE(@order, @keys) + N' DESC) AS adfgen_rank FROM (SELECT DISTINCT * FROM ' + @stage
        + N') AS distinct_rows) AS adfgen_staged WHERE adfgen_rank = 1';
    DECLARE @is_not_older nvarchar(max) = COALESCE(
        N' AND (adfgen_staged.' + @order + N' >= ' + @target + N'.' + @order
            + N' OR ' + @target + N'.' + @order + N' IS NULL)',
        N''
    );
    SET @statement = N'IF EXISTS (SELECT 1 FROM ' + @stage + N' WHERE ' + REPLACE(@keys, N',', N' IS NULL OR ')
        + N' IS NULL) THROW 50000, N''A row of the file has a null in its key.'', 1; '
        + N'IF EXISTS (SELECT 1 FROM ' + @newest + N' GROUP BY ' + @keys + N' HAVING COUNT(*) > 1) '
        + N'THROW 50000, N''Rows of the file share a key, and no date column says which is the newest.'', 1; '
        + N'DELETE FROM ' + @target + N' WHERE EXISTS (SELECT 1 FROM ' + @stage + N' AS adfgen_staged WHERE '
        + @same_key + @is_not_older + N'); '
        + N'INSERT INTO ' + @target + N' (' + @columns + N') SELECT ' + @columns + N' FROM ' + @newest
        + N' AND NOT EXISTS (SELECT 1 FROM ' + @target + N' WHERE ' + @same_key + N');';
END;
GO
IF OBJECT_ID(N'adfgen.move_statement', N'P') IS NULL EXEC(N'CREATE PROCEDURE adfgen.move_statement AS SELECT 1');
GO
-- The statement that appends or upserts the staged rows.
ALTER PROCEDURE adfgen.move_statement
    @stage_name nvarchar(400), @target nvarchar(600), @load_action varchar(8), @key_columns nvarchar(4000),
    @order_column nvarchar(255), @statement nvarchar(max) OUTPUT
AS
BEGIN
    DECLARE @columns nvarchar(max) = (
        SELECT STRING_AGG(CAST(QUOTENAME(COLUMN_NAME) AS nvarchar(max)), N',')
        FROM INFORMATION_SCHEMA.COLUMNS
        WHERE TABLE_SCHEMA = N'adfgen' AND TABLE_NAME = @stage_name
    );
    IF @columns IS NULL THROW 50000, N'The copy left no staged table.', 1;
    IF @load_action = 'upsert'
        EXEC adfgen.upsert_statement @stage_name, @target, @columns, @key_columns, @order_column, @statement OUTPUT;
    ELSE
        SET @statement = N'INSERT INTO ' + @target + N' (' + @columns + N') SELECT ' + @columns
            + N' FROM adfgen.' + QUOTENAME(@stage_name) + N';';
END;
GO
IF OBJECT_ID(N'adfgen.log_load_file', N'P') IS NULL EXEC(N'CREATE PROCEDURE adfgen.log_load_file AS SELECT 1');
GO
ALTER PROCEDURE adfgen.log_load_file
    @load_name nvarchar(255), @run_id nvarchar(64), @schema_name nvarchar(128), @table_name nvarchar(128),
    @file_name nvarchar(2000), @row_count nvarchar(20)
AS
BEGIN
    IF NOT EXISTS (
        SELECT 1 FROM adfgen.load_log
        WHERE run_id = @run_id AND table_name = @table_name AND file_name = @file_name COLLATE Latin1_General_BIN2
    )
        INSERT INTO adfgen.load_log (
            load_name, run_id, event, logged_at, schema_name, table_name, file_name, row_count, is_current
        )
        SELECT
            @load_name, @run_id, 'file', SYSUTCDATETIME(), @schema_name, @table_name, @file_name,
            CAST(NULLIF(@row_count, N'') AS bigint), 1;
END;
GO
IF OBJECT_ID(N'adfgen.publish_file', N'P') IS NULL EXEC(N'CREATE PROCEDURE adfgen.publish_file AS SELECT 1');
GO
-- Moves a control table's file from its stage and logs it in one transaction, so that no retry can add its rows twice.
-- An upsert takes a file again on each run, as it may have been written again.
ALTER PROCEDURE adfgen.publish_file
    @load_name nvarchar(255), @run_id nvarchar(64), @schema_name nvarchar(128), @table_name nvarchar(128),
    @file_name nvarchar(2000), @row_count nvarchar(20), @load_action varchar(8), @stage_name nvarchar(400),
    @key_columns nvarchar(4000), @order_column nvarchar(255)
AS
BEGIN
    SET XACT_ABORT ON;
    DECLARE @target nvarchar(600) = QUOTENAME(@schema_name) + N'.' + QUOTENAME(@table_name);
    DECLARE @statement nvarchar(max);
    EXEC adfgen.ensure_table @schema_name, @table_name, @stage_name;
    IF NOT EXISTS (
        SELECT 1 FROM adfgen.load_log
        WHERE is_current = 1 AND schema_name = @schema_name AND table_name = @table_name
            AND file_name = @file_name COLLATE Latin1_General_BIN2 AND (@load_action = 'append' OR run_id = @run_id)
    )
    BEGIN
        EXEC adfgen.move_statement @stage_name, @target, @load_action, @key_columns, @order_column, @statement OUTPUT;
        BEGIN TRANSACTION;
        EXEC sp_executesql @statement;
        EXEC adfgen.log_load_file @load_name, @run_id, @schema_name, @table_name, @file_name, @row_count;
        COMMIT TRANSACTION;
    END;
    EXEC adfgen.drop_stage @stage_name;
END;
GO
IF OBJECT_ID(N'adfgen.read_landing_run', N'P') IS NULL EXEC(N'CREATE PROCEDURE adfgen.read_landing_run AS SELECT 1');
GO
-- The run that wrote the rows, or 'several'. The audit may name another, as a copy can succeed and its audit row fail.
ALTER PROCEDURE adfgen.read_landing_run @rows nvarchar(600), @landed_by nvarchar(64) OUTPUT
AS
BEGIN
    DECLARE @query nvarchar(max) = N'SET @run = (SELECT CASE '
        + N'WHEN MIN(meta_ingestion_run_id) <> MAX(meta_ingestion_run_id) THEN N''several'' '
        + N'ELSE MAX(meta_ingestion_run_id) END FROM ' + @rows + N');';
    EXEC sp_executesql @query, N'@run nvarchar(64) OUTPUT', @run = @landed_by OUTPUT;
END;
GO
IF OBJECT_ID(N'adfgen.mark_overlaps', N'P') IS NULL EXEC(N'CREATE PROCEDURE adfgen.mark_overlaps AS SELECT 1');
GO
-- Marks the folders in a table whose rows an appended folder would repeat, and names one that it does not cover.
-- A first load repeats all that was read in another way, and a folder without a range only its own earlier file.
ALTER PROCEDURE adfgen.mark_overlaps
    @origin nvarchar(130), @schema_name nvarchar(128), @table_name nvarchar(128), @file_name nvarchar(2000),
    @load_order bigint, @kind nvarchar(4000), @from decimal(38, 10), @to decimal(38, 10),
    @uncovered nvarchar(2000) OUTPUT
AS
BEGIN
    UPDATE adfgen.load_log SET overlapped_by = @load_order
    WHERE is_current = 1 AND origin = @origin AND schema_name = @schema_name AND table_name = @table_name AND (
        (range_kind = @kind AND (range_from IS NULL OR range_from < @to) AND (@from IS NULL OR @from < range_to))
        OR (range_kind <> @kind AND @from IS NULL)
        OR (@kind IS NULL AND file_name = @file_name COLLATE Latin1_General_BIN2)
    );
    SET @uncovered = (
        SELECT MIN(file_name) FROM adfgen.load_log
        WHERE is_current = 1 AND origin = @origin AND schema_name = @schema_name AND table_name = @table_name
            AND overlapped_by = @load_order AND range_kind = @kind
            AND (range_to > @to OR range_from < @from OR (range_from IS NULL AND @from IS NOT NULL))
    );
END;
GO
IF OBJECT_ID(N'adfgen.publish_folder', N'P') IS NULL EXEC(N'CREATE PROCEDURE adfgen.publish_folder AS SELECT 1');
GO
-- As publish_file, for a row of the control database's adfgen.list_files_to_load. @origin is the project and environment.
-- With the action 'truncate' the folder is already in its table, and is only checked and logged; a refusal takes it out again.
-- @passed_runs lists the runs whose rows passed the source's data quality rules, or is empty if it has none.
ALTER PROCEDURE adfgen.publish_folder
    @load_name nvarchar(255), @run_id nvarchar(64), @schema_name nvarchar(128), @table_name nvarchar(128),
    @file_name nvarchar(2000), @row_count nvarchar(20), @load_action varchar(8), @stage_name nvarchar(400),
    @key_columns nvarchar(4000), @order_column nvarchar(255), @origin nvarchar(130), @load_order bigint,
    @expected_rows nvarchar(20), @range_kind nvarchar(4000), @range_from nvarchar(50), @range_to nvarchar(50),
    @follows_others int, @is_covered_later int, @passed_runs nvarchar(max)
AS
BEGIN
    SET XACT_ABORT ON;
    DECLARE @target nvarchar(600) = QUOTENAME(@schema_name) + N'.' + QUOTENAME(@table_name);
    DECLARE @copied_to nvarchar(600) = @target;
    DECLARE @kind nvarchar(4000) = COALESCE(NULLIF(@range_kind, N''), CASE WHEN @load_action = 'truncate' THEN N'table' END);
    DECLARE @from decimal(38, 10) = CAST(NULLIF(@range_from, N'') AS decimal(38, 10));
    DECLARE @to decimal(38, 10) = CAST(NULLIF(@range_to, N'') AS decimal(38, 10));
    DECLARE @landed_by nvarchar(64);
    DECLARE @uncovered nvarchar(2000);
    DECLARE @statement nvarchar(max) = N'';
    DECLARE @replaced nvarchar(max) = N' WHERE is_current = 1 AND origin = @origin AND schema_name = @schema_name '
        + N'AND table_name = @table_name AND overlapped_by = @load_order';
    DECLARE @message nvarchar(2048) = CONCAT(
        N'The folder holds ', @row_count, N' rows, but its copy wrote ', @expected_rows, N'. Run its window again.'
    );
    IF NULLIF(@row_count, N'') <> NULLIF(@expected_rows, N'')
    BEGIN
        IF @load_action = 'truncate' EXEC adfgen.empty_table @schema_name, @table_name;
        THROW 50000, @message, 1;
    END;

    IF @load_action <> 'truncate'
    BEGIN
        SET @copied_to = N'adfgen.' + QUOTENAME(@stage_name);
        EXEC adfgen.ensure_table @schema_name, @table_name, @stage_name;
    END;
    DECLARE @loaded_to bigint = (
        SELECT COALESCE(MAX(load_order), 0) FROM adfgen.load_log
        WHERE is_current = 1 AND origin = @origin AND schema_name = @schema_name AND table_name = @table_name
    );
    IF @loaded_to = 0 AND @follows_others = 1 AND @load_action <> 'truncate'
        THROW 50000, N'The table was dropped or emptied during the load. Run the load again.', 1;

    IF @load_order > @loaded_to AND @load_action = 'append'
        EXEC adfgen.mark_overlaps @origin, @schema_name, @table_name, @file_name, @load_order, @kind, @from, @to, @uncovered OUTPUT;
    SET @message = CONCAT(
        N'It would repeat rows of ', REPLACE(@uncovered, N'%', N'%%'), N', which it overlaps but does not cover. ',
        N'Land one folder that covers both, by a longer window or an earlier mark, or pass over this one. ',
        N'See "Overlapping folders" in docs/warehouse.md.'
    );
    IF @uncovered IS NOT NULL AND @is_covered_later = 0 THROW 50000, @message, 1;

    IF @load_order > @loaded_to AND @uncovered IS NULL
    BEGIN
        EXEC adfgen.read_landing_run @copied_to, @landed_by OUTPUT;
        -- A retry finds the table that the first try emptied, and must fail too.
        IF @landed_by = N'several'
            OR (@landed_by IS NULL AND COALESCE(NULLIF(@row_count, N''), @expected_rows) NOT IN (N'', N'0'))
            OR (@passed_runs <> N'' AND CHARINDEX(@landed_by, @passed_runs) = 0)
        BEGIN
            IF @load_action = 'truncate' EXEC adfgen.empty_table @schema_name, @table_name;
            SET @message = CONCAT(
                N'The folder holds rows of more than one run, or of a rerun that is not known to have passed its rules. ',
                N'Load again once that has ended. If no run is under way, run the window again or set the mark back.'
            );
            THROW 50000, @message, 1;
        END;
        IF @load_action <> 'truncate'
            EXEC adfgen.move_statement @stage_name, @target, @load_action, @key_columns, @order_column, @statement OUTPUT;
        -- These two read the whole table, so they run only when they must.
        IF @load_action = 'append' AND EXISTS (
            SELECT 1 FROM adfgen.load_log WHERE is_current = 1 AND table_name = @table_name AND overlapped_by = @load_order
        )
            SET @statement = N'DELETE FROM ' + @target + N' WHERE meta_ingestion_run_id IN (SELECT landed_by FROM adfgen.load_log'
                + @replaced + N'); UPDATE adfgen.load_log SET is_current = 0' + @replaced + N'; ' + @statement;
        IF @load_action = 'append' AND NOT EXISTS (
            SELECT 1 FROM adfgen.load_log
            WHERE is_current = 1 AND origin = @origin AND schema_name = @schema_name AND table_name = @table_name
                AND landed_by IS NOT NULL
        )
            SET @statement = N'IF EXISTS (SELECT 1 FROM ' + @target + N' WHERE meta_ingestion_run_id = @landed_by) '
                + N'THROW 50000, N''The table has rows of this folder, but adfgen.load_log does not say so. '
                + N'Drop the table, or run adfgen.empty_table, to load it afresh.'', 1; ' + @statement;

        BEGIN TRANSACTION;
        EXEC sp_executesql @statement,
            N'@origin nvarchar(130), @schema_name nvarchar(128), @table_name nvarchar(128), @load_order bigint, @landed_by nvarchar(64)',
            @origin, @schema_name, @table_name, @load_order, @landed_by;
        INSERT INTO adfgen.load_log (
            load_name, run_id, event, logged_at, schema_name, table_name, file_name, row_count, is_current,
            origin, load_order, landed_by, range_kind, range_from, range_to
        )
        SELECT
            @load_name, @run_id, 'file', SYSUTCDATETIME(), @schema_name, @table_name, @file_name,
            CAST(NULLIF(@row_count, N'') AS bigint), 1, @origin, @load_order, @landed_by, @kind, @from, @to;
        COMMIT TRANSACTION;
    END;
    EXEC adfgen.drop_stage @stage_name;
END;
GO
IF NOT EXISTS (SELECT 1 FROM adfgen.schema_version WHERE component = 'warehouse')
    INSERT INTO adfgen.schema_version (component, version) VALUES ('warehouse', 1);
