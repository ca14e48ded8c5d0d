-- Up Migration

-- lower() knows only ASCII in a database with the locale C, so the other letters are listed: those
-- of the Latin, Greek and Cyrillic alphabets.
CREATE FUNCTION hookwarden_lower(value text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN octet_length(value) = length(value) THEN lower(value COLLATE "C")
  ELSE translate(lower(value COLLATE "C"),
      'ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÐÑÒÓÔÕÖØÙÚÛÜÝÞĀĂĄĆĈĊČĎĐĒĔĖĘĚĜĞĠĢĤĦĨĪĬĮĲĴĶĹĻĽĿŁŃŅŇŊŌŎŐŒŔŖŘŚŜŞŠŢŤŦ'
      'ŨŪŬŮŰŲŴŶŸŹŻŽƠƯȘȚΆΈΉΊΌΎΏΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩΪΫЀЁЂЃЄЅІЇЈЉЊЋЌЍЎЏАБВГДЕЖЗИЙКЛМНО'
      'ПРСТУФХЦЧШЩЪЫЬЭЮЯҐҒҚҢҮҰҺӘӨẠẢẤẦẨẪẬẮẰẲẴẶẸẺẼẾỀỂỄỆỈỊỌỎỐỒỔỖỘỚỜỞỠỢỤỦỨỪỬỮỰỲỴỶỸİς',
      'àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþāăąćĉċčďđēĕėęěĝğġģĥħĩīĭįĳĵķĺļľŀłńņňŋōŏőœŕŗřśŝşšţťŧ'
      'ũūŭůűųŵŷÿźżžơưșțάέήίόύώαβγδεζηθικλμνξοπρστυφχψωϊϋѐёђѓєѕіїјљњћќѝўџабвгдежзийклмно'
      'прстуфхцчшщъыьэюяґғқңүұһәөạảấầẩẫậắằẳẵặẹẻẽếềểễệỉịọỏốồổỗộớờởỡợụủứừửữựỳỵỷỹiσ')
  END;

-- A word ends at any space or punctuation. PostgreSQL's own parser would keep `src/app.ts` whole.
-- The cost keeps the planner from working it out for every row of a table.
CREATE FUNCTION hookwarden_words(value text) RETURNS tsvector
LANGUAGE sql IMMUTABLE PARALLEL SAFE COST 1000
RETURN array_to_tsvector(array_remove(regexp_split_to_array(
  hookwarden_lower(left(value, 500)) COLLATE "C", '[\x01-/:-`{-\u00bf\u2000-\u206f\u3000-\u3011]+'), ''));

-- Matches text in which each of these words begins one. Null if there are none.
CREATE FUNCTION hookwarden_word_starts(typed text) RETURNS tsquery
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (SELECT string_agg(quote_literal(word) || ':*', ' & ')::tsquery
  FROM unnest(tsvector_to_array(hookwarden_words(typed))) AS word);

CREATE INDEX github_pull_requests_words ON github_pull_requests USING gin (hookwarden_words(title));
CREATE INDEX github_issues_words ON github_issues USING gin (hookwarden_words(title));
CREATE INDEX github_workflow_runs_words ON github_workflow_runs USING gin (hookwarden_words(name));
CREATE INDEX runner_jobs_words ON runner_jobs USING gin (hookwarden_words(name));
CREATE INDEX github_workflow_runs_number ON github_workflow_runs (run_number);
CREATE INDEX github_pull_requests_branch ON github_pull_requests (head_ref);

-- The pull request or issue that it is about, in the form of forwards.subject.
ALTER TABLE github_deliveries ADD subject text;
CREATE INDEX github_deliveries_subject ON github_deliveries (subject, received_at) WHERE subject IS NOT NULL;
