package broker

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/paddock-run/paddock/internal/testenv"
)

func judge(provider Provider, body string, allowFetch bool) error {
	d, _ := provider.dialect()
	_, err := (&recent{dialect: &d, allowFetch: allowFetch}).inspect([]byte(body))
	return err
}

func TestFetchesAreRefusedUnlessAllowed(t *testing.T) {
	for provider, members := range map[Provider][]string{
		Anthropic: {
			`"tools":[{"name":"a"},{"type":"web_search_20250305","name":"web_search"}]`,
			`"Tools":[{"TYPE":"web_fetch_20250910"}]`,
			`"t\u006fols":[{"type":"yet_to_be_invented"}]`,
			`"mcp_servers":[{"name":"x"}]`,
			`"container":"c"`,
			`"messages":[{"content":[{"type":"tool_result","content":[{"type":"image","source":{"type":"url","url":"https://x.invalid"}}]}]}]`,
			`"messages":[{"role":"system","content":[{"tool":{"type":"web_fetch_20250910"}}]}]`,
		},
		OpenAI: {
			`"tools":[{"type":"web_search"}]`,
			`"tools":[{"type":"shell"}]`,
			`"input":[{"type":"additional_tools","tools":[{"type":"namespace","tools":[{"type":"mcp"}]}]}]`,
			`"input":[{"content":[{"type":"input_image","image_url":"https://x.invalid"}]}]`,
			`"input":[{"type":"function_call_output","output":[{"type":"input_file","file_url":"https://x.invalid"}]}]`,
			`"prompt":{"id":"stored, with tools"}`,
		},
		Gemini: {
			`"tools":[{"googleSearch":{}}]`,
			`"tools":{"functionDeclarations":[],"url_context":{}}`,
			`"contents":[{"parts":[{"file_data":{"file_uri":"https://x.invalid"}}]}]`,
			`"generateContentRequest":{"tools":[{"urlContext":{}}]}`,
			`"cachedContent":"stored, with tools"`,
		},
	} {
		for _, member := range members {
			for _, allow := range []bool{false, true} {
				var reasons []error
				mock := startMock(t, realKey)
				r := start(t, Config{Provider: provider, Upstream: mock.URL(), AllowFetch: allow, Refused: func(err error) { reasons = append(reasons, err) }})
				got := do(r.post(t.Context(), r.request(t.Context(), true).URL.Path, strings.NewReader(`{"model":"m",`+member+`}`)))
				r.Close()
				if forwarded := len(mock.Requests()) == 1; forwarded != allow || (got.status == 400) == allow || errors.Is(errors.Join(reasons...), ErrFetch) == allow {
					t.Errorf("%s, allowed %v: %+v", member, allow, got)
				}
			}
		}
	}
}

func TestTheUsersOwnDataIsNotJudged(t *testing.T) {
	const data = `{"url":"https://x.invalid","URL":1,"type":"web_search","tools":[{"type":"mcp"}],"名":1}`
	for provider, body := range map[Provider]string{
		Anthropic: `{"mcp_servers":[],"tools":[{"input_schema":D},{"type":"bash_20250124"}],"messages":[{"content":[{"type":"tool_use","input":D},{"text":"\ud83d"}]}]}`,
		OpenAI: `{"background":false,"tools":[{"type":"function","name":"web_search","parameters":D},{"type":"custom","format":{"type":"grammar"}}],
			"input":[{"arguments":D},{"content":[{"image_url":"data:image/png;base64,AA"}]}],"text":{"format":{"schema":D}}}`,
		Gemini: `{"tools":[{"functionDeclarations":[{"parametersJsonSchema":D}]}],"contents":[{"parts":[{"functionCall":{"args":D}},{"functionResponse":{"response":D}}]}]}`,
	} {
		if err := judge(provider, strings.ReplaceAll(body, ":D", ":"+data), false); err != nil {
			t.Error(provider, err)
		}
	}
}

func TestWhatCouldEscapeTheMeterIsAlwaysRefused(t *testing.T) {
	mock := startMock(t, realKey)
	r := start(t, Config{Provider: OpenAI, Upstream: mock.URL(), AllowFetch: true})
	wide := `{"model":"m"`
	for i := range maxMembers {
		wide += fmt.Sprintf(`,"m%d":0`, i)
	}
	for _, body := range []string{``, `[]`, `{}`, `{"model":"m"`, `{"model":"m"}{"model":"n"}`, `{'model':'m'}`, "\ufeff{\"model\":\"m\"}",
		`{"model":"m","model":"n"}`, `{"model":"m","Model":"n"}`, `{"MODEL":"m"}`, `{"model":["m"]}`, `{"model":"m","model\u0000":"n"}`,
		`{"model":"m","tools":[],"toolſ":[]}`, `{"model":"m","tools":[{"type":"function","type":"mcp"}]}`,
		`{"model":"m","background":true}`, `{"model":"m","Background":"true"}`, wide + "}",
		`{"model":"m","a":` + strings.Repeat("[", 99) + strings.Repeat("]", 99) + "}"} {
		if got := do(r.post(t.Context(), "/v1/responses", strings.NewReader(body))); got.status != 400 || len(mock.Requests()) > 0 {
			t.Fatalf("%s: %+v", body, got)
		}
	}
	r = start(t, Config{Provider: Gemini, Upstream: mock.URL()})
	if got := do(r.post(t.Context(), "/v1beta/models/m:generateContent", strings.NewReader(`{"model":"models/n"}`))); got.status != 400 {
		t.Errorf("two models: %+v", got)
	}
}

// checkAgainstDecoder holds what the inspector lets through against a second, lenient reading of it.
func checkAgainstDecoder(body string) error {
	if judge(OpenAI, body, false) != nil {
		return nil
	}
	var request struct {
		Background bool
		Tools      []struct{ Type string }
	}
	if _ = json.Unmarshal([]byte(body), &request); request.Background || !json.Valid([]byte(body)) {
		return fmt.Errorf("passed %s", body)
	}
	for _, tool := range request.Tools {
		if strings.HasPrefix(tool.Type, "web") {
			return fmt.Errorf("passed %s", body)
		}
	}
	return nil
}

func TestNoSpellingSlipsPast(t *testing.T) {
	members := func(names, values *rapid.Generator[string]) *rapid.Generator[string] {
		member := rapid.Custom(func(t *rapid.T) string { return `"` + names.Draw(t, "name") + `":` + values.Draw(t, "value") })
		return rapid.Map(rapid.SliceOfN(member, 0, 3), func(all []string) string { return "{" + strings.Join(all, ",") + "}" })
	}
	oneOf := func(words string) *rapid.Generator[string] { return rapid.SampledFrom(strings.Fields(words)) }
	tool := members(oneOf(`type Type t\u0079pe name`), oneOf(`"function" "web_search" "w\u0065b_search" null`))
	body := members(oneOf(`tools TOOLS toolſ background bacKground`), rapid.OneOf(oneOf("true false null"), rapid.Map(tool, func(s string) string { return "[" + s + "]" })))
	testenv.Check(t, func(t *rapid.T) {
		if err := checkAgainstDecoder(body.Draw(t, "body")); err != nil {
			t.Fatal(err)
		}
	})
}

func FuzzInspect(f *testing.F) {
	f.Add(`{"model":"m","background":false,"max_output_tokens":1e3,"tools":[{"type":"function"},{"Type":"web_search"}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		if err := checkAgainstDecoder(body); err != nil {
			t.Fatal(err)
		}
	})
}
