package mcpserver

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/paddock-run/paddock/internal/secrets"
	"github.com/paddock-run/paddock/internal/tool"
)

// clientTimeout lets paddock's own longest timeout come first.
const clientTimeout = tool.DefaultMaxTimeout + time.Minute

// Launch is how a client is to start the server.
type Launch struct {
	Command string
	Args    []string
	// Pass names variables that the server needs, which some clients withhold.
	Pass []string
	// Confined says that commands run in a sandbox, so that the client need not ask before each.
	Confined bool
}

// Setup is one JSON or TOML document for a client, and where it goes.
type Setup struct{ Document, Advice string }

// Clients lists the clients that [Launch.Setup] knows.
func Clients() []string { return []string{"claude", "codex", "cursor", "gemini"} }

type serverEntry struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
	Timeout int64             `json:"timeout,omitempty"`
	Trust   bool              `json:"trust,omitempty"`
}

type permissions struct {
	Allow []string `json:"allow"`
	Deny  []string `json:"deny"`
}

type geminiTools struct {
	Exclude []string `json:"exclude"`
}

type jsonSettings struct {
	Servers     map[string]serverEntry `json:"mcpServers"`
	Permissions permissions            `json:"permissions,omitzero"`
	Tools       geminiTools            `json:"tools,omitzero"`
}

// Setup returns the settings that add the server to a client and turn off the client's own shell.
func (l Launch) Setup(client string) (Setup, error) {
	entry := serverEntry{Command: l.Command, Args: l.Args}
	var settings jsonSettings
	var advice string
	switch client {
	case "claude":
		settings.Permissions = l.permissions("mcp__"+name, "Bash", "Monitor", "PowerShell")
		advice = "to try it, save this as FILE, outside your projects, and run: claude --mcp-config FILE --settings FILE\n" +
			`to keep it, merge "mcpServers" into ~/.claude.json and "permissions" into ~/.claude/settings.json`
	case "codex":
		return l.codex()
	case "cursor":
		settings.Permissions = l.permissions("Mcp("+name+":*)", "Shell(*)")
		advice = `merge "mcpServers" into ~/.cursor/mcp.json and "permissions" into ~/.cursor/cli-config.json` + "\n" +
			"the permissions turn off the shell of Cursor's CLI only; the editor keeps its own terminal tool"
	case "gemini":
		entry.Timeout, entry.Trust, entry.Env = clientTimeout.Milliseconds(), l.Confined, map[string]string{}
		for _, variable := range l.Pass {
			entry.Env[variable] = "${" + variable + "}"
		}
		settings.Tools.Exclude = []string{"run_shell_command"}
		advice = "merge this into ~/.gemini/settings.json; Gemini CLI starts servers only in a folder that you trust"
	default:
		return Setup{}, fmt.Errorf("unknown client %q: use %s", client, strings.Join(Clients(), ", "))
	}
	settings.Servers = map[string]serverEntry{name: entry}
	document, err := json.MarshalIndent(settings, "", "  ")
	return Setup{string(document) + "\n", advice}, err
}

func (l Launch) permissions(allow string, deny ...string) permissions {
	if !l.Confined {
		return permissions{[]string{}, deny}
	}
	return permissions{[]string{allow}, deny}
}

func (l Launch) codex() (Setup, error) {
	type server struct {
		Command  string   `toml:"command"`
		Args     []string `toml:"args"`
		EnvVars  []string `toml:"env_vars"`
		Required bool     `toml:"required"`
		Timeout  int      `toml:"tool_timeout_sec"`
		Approval string   `toml:"default_tools_approval_mode,omitempty"`
	}
	entry := server{Command: l.Command, Args: l.Args, EnvVars: append(guidingVariables(), l.Pass...), Required: true, Timeout: int(clientTimeout.Seconds())}
	if l.Confined {
		entry.Approval = "approve"
	}
	table, err := toml.Marshal(entry)
	return Setup{
		Document: "[features]\nshell_tool = false\n\n[mcp_servers." + name + "]\n" + string(table),
		Advice:   "merge this into ~/.codex/config.toml, which can have only one [features] table",
	}, err
}

// guidingVariables tell paddock where the user's configuration, secrets and proxy are. Codex withholds all that it is not told to pass.
func guidingVariables() []string {
	names := []string{
		"PADDOCK_STATE_DIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM",
		"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy",
	}
	secrets.Files(nil, func(name string) string {
		names = append(names, name)
		return ""
	})
	slices.Sort(names)
	return slices.Compact(names)
}
