package denial

import (
	"net"
	"path/filepath"

	"github.com/paddock-run/paddock/internal/realpath"
	"github.com/paddock-run/paddock/policy"
)

// Hint says why the rules refuse a path, and the narrowest flag that allows it.
func Hint(rules *policy.Rules, kind policy.Kind, path string) string {
	return hint(rules, kind, path, false)
}

func hint(rules *policy.Rules, kind policy.Kind, path string, needsFolder bool) string {
	rule := rules.For(path)
	if needsFolder && kind == policy.KindWrite && rule.Origin != policy.OriginAutoRun && rule.Origin != policy.OriginPaddock && rules.Above(path).Access == policy.Readable {
		path = filepath.Dir(path)
		rule = rules.For(path)
	}
	reason := string(rule.Origin)
	switch {
	case rule.Origin == policy.OriginPaddock:
		return reason + "; no flag allows it"
	case rule.Origin == policy.OriginTemp:
		reason = "commands have a temp folder of their own"
	case rule.Access == policy.Writable:
		return "it holds files that are guarded; only --mode danger-full-access can move it"
	case rule.Origin == policy.OriginWorkspace:
		reason = "the mode is read-only"
	case kind == policy.KindWrite && (rule.Origin == policy.OriginRead || rule.Origin == policy.OriginHome):
		reason = string(policy.OriginDefault)
	}
	if kind == policy.KindRead {
		return Advice{reason, Allow, "read", path}.String()
	}
	// --write takes only what exists, so a new file needs its folder.
	target := realpath.Existing(path)
	switch {
	case rule.Origin == policy.OriginAutoRun:
		target = rule.Path
	case rule.Origin == policy.OriginWorkspace && target == rule.Path:
		return Advice{reason, Allow, "mode", string(policy.WorkspaceWrite)}.String()
	case filepath.Dir(target) == target, rule.Access == policy.Hidden && !policy.Within(target, rule.Path):
		// Writing the folder above a secret would open all the rest, and not the secret.
		return Advice{reason, MakeFirst, "write", path}.String()
	}
	return Advice{reason, Allow, "write", target}.String()
}

// HostHint is [Hint] for a host:port that the proxy refused.
func HostHint(hostPort string) string {
	if host, port, err := net.SplitHostPort(hostPort); err == nil {
		if rule, err := policy.ParseHostRule(hostPort); err == nil {
			if _, loopback := rule.Loopback(); loopback {
				return Advice{"commands have a loopback of their own", Reach, "allow-port", port}.String()
			}
		}
		if (port == "80" || port == "443") && net.ParseIP(host) == nil {
			hostPort = host
		}
	}
	return Advice{"not an allowed host", Allow, "allow-host", hostPort}.String()
}
