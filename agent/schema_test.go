package agent

import (
	"strings"
	"testing"
)

func TestASchemaThatCannotDoItsJobIsRefused(t *testing.T) {
	for schema, want := range map[string]string{
		`{"name": "x", "strict": true, "schema": {"type": "array"}}`:        `member "schema"`,
		`{"name": "x", "input_schema": {"type": "object"}}`:                 `member "input_schema"`,
		`{"name": "x", "description": "y", "parameters": {"required": []}}`: `member "parameters"`,
		`{"json_schema": {"schema": {}}, "type": "json_schema"}`:            `member "json_schema"`,
		`{"type": "function", "title": "x", "parameters": {}}`:              `member "parameters"`,
		`{"type": "objekt"}`: `"objekt"`,
		`{"properties": {"a": {"items": {"anyOf": [{"type": ["null", "String"]}]}}}}`: `"String"`,
		`{"$defs": {"a": {"type": "int"}}}`:                                           `"int"`,

		`{}`:                              "",
		`{"enum": [1], "parameters": {}}`: "",
		`{"anyOf": [{"type": "null"}], "schema": {"x": 1}}`: "",
		`{"required": ["a"], "input_schema": {}}`:           "",
		`true`:                                   "",
		`{"type": "object", "schema": {"x": 1}}`: "",
		`{"properties": {"schema": {"type": "string"}, "type": {"const": {"type": "int"}}}}`: "",
		`{"type": ["integer", "null"], "examples": [{"type": "cat"}]}`:                       "",
	} {
		if _, err := compileSchema([]byte(schema)); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", schema, err, want)
		}
	}
}
