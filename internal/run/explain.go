package run

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/paddock-run/paddock/internal/config"
	"github.com/paddock-run/paddock/internal/denial"
	"github.com/paddock-run/paddock/internal/layout"
	"github.com/paddock-run/paddock/internal/realpath"
	"github.com/paddock-run/paddock/internal/scratch"
	"github.com/paddock-run/paddock/policy"
	"github.com/paddock-run/paddock/sandbox"
)

// Explanation says what commands may do with a path or a host.
type Explanation struct {
	// Target is the real path, or host:port.
	Target  string   `json:"target"`
	Answers []Answer `json:"answers"`
}

// Answer is the verdict on one kind of act.
type Answer struct {
	Kind    policy.Kind `json:"kind"`
	Allowed bool        `json:"allowed"`
	// Rule is the path or host that the deciding rule is for. It is empty if none matches.
	Rule string `json:"rule"`
	// Reason says why, and for a refusal, the flag that allows it.
	Reason string `json:"reason"`
}

// Explain opens a real sandbox, since what is enforced depends on what this machine can do.
func Explain(flags config.Settings, target string) (Explanation, error) {
	settings, _, err := Resolve(flags)
	if err != nil {
		return Explanation{}, err
	}
	settings.Policy.Publish = nil // a question must not take a port
	box, err := sandbox.Open(settings.Policy)
	if _, noProject := errors.AsType[*layout.TooWideError](err); noProject {
		// Outside any project, the answer is the one that an empty project would get.
		if settings.Policy.Workspace, err = os.MkdirTemp("", "paddock-explain-"); err == nil {
			defer removeProject(realpath.Of(settings.Policy.Workspace))
			box, err = sandbox.Open(settings.Policy)
		}
	}
	if err != nil {
		return Explanation{}, err
	}
	defer box.Close()
	if isHost(target) {
		return explainHost(box.Policy(), target)
	}
	return explainPath(box.Rules(), realpath.Of(target)), nil
}

// removeProject removes an empty workspace, and what the state folder has for it.
func removeProject(workspace string) {
	if dir, err := scratch.Locate(workspace); err == nil {
		_ = dir.Remove()
	}
	_ = os.Remove(workspace)
}

func isHost(target string) bool {
	if strings.Contains(target, "://") {
		return true
	}
	if _, err := os.Lstat(target); err == nil || strings.ContainsAny(target, `/\`) || strings.HasPrefix(target, ".") || filepath.VolumeName(target) != "" {
		return false
	}
	return strings.ContainsAny(target, ".:") || strings.EqualFold(target, "localhost")
}

func explainPath(rules *policy.Rules, path string) Explanation {
	rule := rules.For(path)
	e := Explanation{Target: path}
	for _, kind := range []policy.Kind{policy.KindRead, policy.KindWrite} {
		answer := Answer{Kind: kind, Allowed: rule.Allows(kind), Rule: rule.Path, Reason: string(rule.Origin)}
		// The machine's file under /tmp is not the one that commands see by that name.
		if _, err := os.Lstat(path); err == nil && rule.Origin == policy.OriginTemp && path != rule.Path {
			answer.Allowed = false
		}
		if !answer.Allowed {
			answer.Reason = denial.Hint(rules, kind, path)
		} else if rule.Origin == policy.OriginDefault {
			answer.Reason = "all but secrets can be read"
		}
		e.Answers = append(e.Answers, answer)
	}
	return e
}

func explainHost(p policy.Policy, target string) (Explanation, error) {
	if !strings.Contains(target, "://") {
		target = "https://" + target
	}
	address, err := url.Parse(target)
	if err != nil {
		return Explanation{}, fmt.Errorf("neither a path nor a host: %w", err)
	}
	usualPort := "443"
	if address.Scheme == "http" {
		usualPort = "80"
	}
	host, portText := address.Hostname(), cmp.Or(address.Port(), usualPort)
	hostPort := net.JoinHostPort(host, portText)
	asked, err := policy.ParseHostRule(hostPort)
	if err != nil {
		return Explanation{}, err
	}
	hosts, err := policy.ParseHosts(p.AllowHosts)
	if err != nil {
		return Explanation{}, err
	}
	port, _ := strconv.Atoi(portText)
	_, loopback := asked.Loopback()

	answer := Answer{Kind: policy.KindNetwork, Allowed: true}
	switch rule, matched := hosts.Match(host, port); {
	case p.Network == policy.HostNetwork:
		answer.Reason = "commands are on the machine's network"
	case loopback && slices.Contains(p.AllowPorts, port):
		answer.Rule, answer.Reason = portText, "named with --allow-port"
	case matched && rule.Wildcard():
		answer.Rule, answer.Reason = rule.String(), "named with --allow-host, unless it leads to a private address"
	case matched:
		answer.Rule, answer.Reason = rule.String(), "named with --allow-host"
	default:
		answer.Allowed, answer.Reason = false, denial.HostHint(hostPort)
	}
	return Explanation{hostPort, []Answer{answer}}, nil
}
