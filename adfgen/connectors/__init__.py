"""One module per source type: its settings, and what ADF calls its parts."""

from adfgen.connectors import (
    adls,
    azure_sql,
    blob,
    db2,
    http,
    mariadb,
    mysql,
    oracle,
    postgresql,
    rest,
    s3,
    sftp,
    sharepoint,
    sql_server,
    synapse,
)
from adfgen.connectors.base import Connector

_ALL: list[Connector] = [
    azure_sql.AZURE_SQL,
    sql_server.SQL_SERVER,
    synapse.SYNAPSE,
    postgresql.POSTGRESQL,
    mysql.MYSQL,
    mariadb.MARIADB,
    oracle.ORACLE,
    db2.DB2,
    adls.ADLS,
    blob.BLOB,
    s3.S3,
    sftp.SFTP,
    rest.REST,
    http.HTTP,
    sharepoint.SHAREPOINT,
]
CONNECTORS = {connector.source_type: connector for connector in _ALL}

# Spelling alone would lead from some of these to another engine.
_OTHER_NAMES = {"mssql": "sql_server", "ms_sql": "sql_server", "mssqlserver": "sql_server", "api": "rest"}


def in_our_words(source_type: str) -> str:
    return _OTHER_NAMES.get(source_type, source_type)
