package broker

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxMembers = 128 // of an object that the provider acts on
	maxDepth   = 32
	maxName    = 256 // of a model
)

// summary is what the broker needs to know of a request's body.
type summary struct {
	model     string
	maxOutput int64  // zero if it sets none
	fastTier  string // what it asks for that costs more than the list price
	longCache bool   // its cache writes cost up to double
}

// inspector walks a request. It cannot know how the provider, or a gateway before it, reads names: so it compares
// them without case or underscores, and refuses a request that could be read in two ways.
type inspector struct {
	summary
	*dialect
	allowFetch bool
	in         *jsontext.Decoder
	names      []string // of the open objects' members so far
	words      map[string]*word
	trail
}

func (i *inspector) request(body []byte) (summary, error) {
	// JavaScript writes half a surrogate pair where it cuts a string. Names are checked below, where they matter.
	in := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if in.PeekKind() != '{' {
		return summary{}, errors.New("the request is not a JSON object")
	}
	i.in, i.words = in, map[string]*word{}
	if err := i.value("", ""); err != nil {
		return summary{}, err
	}
	if _, err := in.ReadToken(); !errors.Is(err, io.EOF) {
		return summary{}, errors.New("the request goes on after its JSON object")
	}
	return i.summary, nil
}

// value reads the value of the member called name, or an element of it, in an object that is the value of parent.
func (i *inspector) value(parent, name string) error {
	token, err := i.in.ReadToken()
	switch {
	case err != nil:
		return err
	case i.in.StackDepth() > maxDepth:
		return fmt.Errorf("the request is nested more than %d deep", maxDepth)
	case token.Kind() == '{':
		return i.object(name)
	case token.Kind() == '[':
		first := 0
		for kind := i.in.PeekKind(); kind != ']'; kind = i.in.PeekKind() {
			if err := i.value(parent, name); err != nil {
				return err
			}
			if kind == '{' && i.in.StackDepth() == 2 {
				first = i.pass(first, int(i.in.InputOffset()), &i.summary)
			}
		}
		_, err := i.in.ReadToken()
		return err
	case token.Kind() == 'n' || token.Kind() == 'f':
		return nil
	}
	return i.scalar(parent, name, token)
}

func (i *inspector) object(parent string) error {
	start := len(i.names)
	for i.in.PeekKind() != '}' {
		token, err := i.in.ReadToken()
		if err != nil {
			return err
		}
		word := i.word(token)
		written, name := word.written, word.folded
		switch {
		case !word.plain || slices.Contains(i.names[start:], name):
			return fmt.Errorf("the request's member %.40q is repeated, or is not a plain name", written)
		case len(i.names)-start == maxMembers:
			return fmt.Errorf("an object in the request has more than %d members", maxMembers)
		}
		i.names = append(i.names, name)
		switch kind := i.in.PeekKind(); {
		case word.opaque && !i.isGeminiTool(parent):
			err = i.in.SkipValue()
		case !i.allowFetch && kind != 'n' && i.memberFetches(parent, name):
			err = i.emptyOrRefused(written)
		case parent == "" && name == "model" && (written != name || kind != '"'):
			err = errors.New(`the request's "model" must be spelled so, and be a string`)
		default:
			err = i.value(parent, name)
		}
		if err != nil {
			return err
		}
	}
	i.names = i.names[:start]
	_, err := i.in.ReadToken()
	return err
}

// isGeminiTool reports whether parent's value is a tool that is told by its members, having no type.
func (i *inspector) isGeminiTool(parent string) bool {
	return parent == "tools" && i.clientTools == nil
}

// memberFetches reports whether a member asks the provider to reach out, or names stored settings that may.
func (i *inspector) memberFetches(parent, name string) bool {
	switch name {
	case "mcpservers", "container", "websearchoptions", "plugins", "cachedcontent", "apibase":
		return true
	case "prompt":
		return parent == ""
	}
	return i.isGeminiTool(parent) && name != "functiondeclarations"
}

func (i *inspector) emptyOrRefused(name string) error {
	if value, err := i.in.ReadValue(); err != nil || string(value) == "[]" {
		return err
	}
	return fetchRefused(name)
}

func (i *inspector) scalar(parent, name string, token jsontext.Token) error {
	switch {
	case parent == "" && name == "background":
		return errors.New("a background request is refused, since its cost cannot be metered")
	case parent == "" && name == "model":
		if i.model = token.String(); len(i.model) > maxName {
			return fmt.Errorf("the model's name is longer than %d bytes", maxName)
		}
	case name == "maxtokens" && parent == "" || name == "maxoutputtokens" && (parent == "" || parent == "generationconfig"):
		if token.Kind() == '0' {
			i.maxOutput = max(i.maxOutput, min(token.Int(), maxTokens))
		}
	case parent == "" && (name == "servicetier" || name == "speed"):
		if tier, _ := fold(token.String()); !slices.Contains([]string{"", "auto", "default", "standard", "standardonly", "flex", "unspecified"}, tier) {
			i.fastTier = token.String()
		}
	case name == "ttl":
		i.longCache = i.longCache || token.String() != "5m" && token.String() != "30m"
	case i.allowFetch:
	case name == "type":
		if kind := i.word(token); i.typeFetches(parent, kind) {
			return fetchRefused(kind.written)
		}
	case name == "tools" && token.Kind() == '"':
		return fetchRefused(token.String())
	case strings.HasSuffix(name, "url") || strings.HasSuffix(name, "urls") || strings.HasSuffix(name, "uri"):
		if !strings.HasPrefix(token.String(), "data:") {
			return fetchRefused("a URL as a source")
		}
	}
	return nil
}

// typeFetches allows only known tools where tools are declared, and looks for known fetchers everywhere else.
func (i *inspector) typeFetches(parent string, kind *word) bool {
	if parent == "tools" || parent == "definition" {
		return !matches(i.clientTools, kind.written, "_")
	}
	return slices.ContainsFunc([]string{"websearch", "webfetch", "codeexecution", "codeinterpreter", "mcp"},
		func(prefix string) bool { return strings.HasPrefix(kind.folded, prefix) })
}

// ErrFetch is within the reason for refusing a request that only Config.AllowFetch lets through.
var ErrFetch = errors.New("the provider's own tools and fetches reach past the sandbox's network rules")

func fetchRefused(what string) error { return fmt.Errorf("%.60q is refused: %w", what, ErrFetch) }

// word is a member's name or a type. A request has few, and repeats them in each turn.
type word struct {
	written, folded string
	plain, opaque   bool
}

func (i *inspector) word(token jsontext.Token) *word {
	w := i.words[token.String()]
	if w == nil {
		w = &word{written: token.String()}
		w.folded, w.plain = fold(w.written)
		if w.opaque = slices.Contains(i.opaque, w.folded); len(i.words) < maxMembers {
			i.words[w.written] = w
		}
	}
	return w
}

// fold drops case, underscores and dashes. plain is false for what some parsers take for another name:
// Go's folds the Kelvin sign to k, and C's end a name at a zero byte.
func fold(name string) (folded string, plain bool) {
	plain = true
	folded = strings.Map(func(r rune) rune {
		switch {
		case r == '_' || r == '-':
			return -1
		case r >= 'A' && r <= 'Z':
			return r + 'a' - 'A'
		case r <= ' ' || r > '~':
			plain = false
		}
		return r
	}, name)
	return folded, plain && folded != ""
}
