package broker

import (
	"encoding/json"
	"strings"
	"testing"
)

func BenchmarkInspect(b *testing.B) {
	code, _ := json.Marshal(strings.Repeat("\tif err != nil {\n\t\treturn fmt.Errorf(\"open %s: %w\", name, err)\n\t}\n", 30))
	turn := `{"role":"user","content":[{"type":"tool_result","tool_use_id":"t","content":` + string(code) + `}]},`
	body := []byte(`{"model":"m","messages":[` + strings.Repeat(turn, 400) + `{}]}`)
	d, _ := Anthropic.dialect()
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		if _, err := (&recent{dialect: &d}).inspect(body); err != nil {
			b.Fatal(err)
		}
	}
}
