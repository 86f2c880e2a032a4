import json

# Columns, keys and indexes by what they do, since the order of columns and the names of keys depend on history.
DESCRIBE = """
def describe():
    from django.db import connection
    found = {}
    with connection.cursor() as cursor:
        look = connection.introspection
        for table in (name for name in look.table_names() if not name.startswith("huey_")):  # the queue makes its own
            columns = look.get_table_description(cursor, table)
            keys = look.get_constraints(cursor, table).values()
            found[table] = sorted(
                [str((each.name, each.type_code, each.null_ok, each.default)) for each in columns]
                + [str([key[part] for part in ("columns", "unique", "foreign_key", "check", "index")]) for key in keys]
            )
        cursor.execute("SELECT app, name FROM django_migrations")
        return found | {"applied": sorted(map(".".join, cursor.fetchall()))}
"""


def test_a_new_database_has_the_schema_that_the_migrations_give(db, installation):
    made = installation.python(
        f"{DESCRIBE}\nimport json\nfrom annotate.db.schema import prepare_database\n"
        "prepare_database()\nprint(json.dumps(describe()))"
    )
    here = {}
    exec(DESCRIBE, here)
    migrated = here["describe"]()
    assert "annotate_label" in migrated
    made = json.loads(made)
    del made["auth_group_permissions"], migrated["auth_group_permissions"]  # unused, and Django sizes its id two ways
    assert made.keys() == migrated.keys()
    assert {table: odd for table in made if (odd := set(made[table]) ^ set(migrated[table]))} == {}
