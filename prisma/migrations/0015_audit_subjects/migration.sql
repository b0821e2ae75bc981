-- The names that an event is found by: the records and the tool that it is about, and the tools that it changed.
CREATE FUNCTION audit_names(detail jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
  SELECT jsonb_path_query_array(detail, '$.keyvalue() ? (@.key like_regex
      "^(proposal|grant|preapproval|job|note|tool|policy|connection|department|id|user|agent)$").value', silent => true)
    || jsonb_path_query_array(detail, '$.changes[*].field ? (@ starts with "tools.")')
$$;

-- Without a pending list, no turn has to empty one.
CREATE INDEX "audit_about" ON "audit" USING GIN (audit_names(detail) jsonb_path_ops) WITH (fastupdate = off);
ANALYZE "audit";
