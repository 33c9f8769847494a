package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

func compileSchema(text json.RawMessage) (*jsonschema.Resolved, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(text, &schema); err != nil {
		return nil, fmt.Errorf("the schema is not a JSON Schema: %w", err)
	}
	if err := cmp.Or(checkUnwrapped(&schema), checkTypes(&schema)); err != nil {
		return nil, fmt.Errorf("bad schema: %w", err)
	}
	// With no loader, a reference to another document is an error and is never fetched.
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("bad schema: %w", err)
	}
	switch schema.Schema {
	case "", "https://json-schema.org/draft/2020-12/schema", "http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft-07/schema#":
		return resolved, nil
	}
	return nil, fmt.Errorf("the schema is of version %s: use draft-07 or 2020-12", schema.Schema)
}

var typeNames = []string{"array", "boolean", "integer", "null", "number", "object", "string"}

// checkUnwrapped refuses the wrappers of the providers' APIs. Unknown keywords check nothing, so any answer would match.
func checkUnwrapped(s *jsonschema.Schema) error {
	rules := *s
	rules.Extra, rules.Schema, rules.Title, rules.Description = nil, "", "", ""
	if !slices.Contains(typeNames, s.Type) {
		rules.Type = "" // a wrapper's own, such as "function"
	}
	if !reflect.ValueOf(rules).IsZero() {
		return nil
	}
	for _, member := range []string{"schema", "json_schema", "input_schema", "parameters"} {
		if _, wraps := s.Extra[member].(map[string]any); wraps {
			return fmt.Errorf("this is a wrapper around one: give only what its member %q holds", member)
		}
	}
	return nil
}

// checkTypes refuses a misspelt type, which the library finds only in an answer that has been paid for.
func checkTypes(s *jsonschema.Schema) error {
	if s == nil {
		return nil
	}
	for _, name := range append([]string{s.Type}, s.Types...) {
		if name != "" && !slices.Contains(typeNames, name) {
			return fmt.Errorf("unknown type %.64q: the types are %s", name, strings.Join(typeNames, ", "))
		}
	}
	inner := slices.Concat(s.PrefixItems, s.ItemsArray, s.AllOf, s.AnyOf, s.OneOf, []*jsonschema.Schema{
		s.Items, s.AdditionalItems, s.Contains, s.UnevaluatedItems, s.AdditionalProperties, s.PropertyNames,
		s.UnevaluatedProperties, s.Not, s.If, s.Then, s.Else,
	})
	for _, named := range []map[string]*jsonschema.Schema{s.Defs, s.Definitions, s.Properties, s.PatternProperties, s.DependentSchemas, s.DependencySchemas} {
		inner = slices.AppendSeq(inner, maps.Values(named))
	}
	for _, each := range inner {
		if err := checkTypes(each); err != nil {
			return err
		}
	}
	return nil
}

// holdTo fails a result whose answer does not match the schema. No agent can be trusted to have checked it.
func (r *Result) holdTo(schema json.RawMessage) {
	answer := r.Structured
	if r.Structured = nil; r.Failure != nil {
		return
	}
	if len(answer) == 0 {
		answer = json.RawMessage(unfenced(r.Text))
	}
	var value any
	resolved, err := compileSchema(schema)
	if err == nil {
		if err = json.Unmarshal(answer, &value); err != nil {
			err = fmt.Errorf("it is not JSON: %w", err)
		} else {
			err = resolved.Validate(value)
		}
	}
	if err != nil {
		r.Failure = Failf(FailureAgent, "the answer does not match the schema: %.1000s", err.Error())
		return
	}
	r.Structured = answer
}

// unfenced takes off the Markdown fence that models put round JSON.
func unfenced(text string) string {
	text = strings.TrimSpace(text)
	if opening, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(opening, "```") {
		return strings.TrimSpace(strings.TrimSuffix(rest, "```"))
	}
	return text
}
