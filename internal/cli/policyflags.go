package cli

import (
	"github.com/spf13/cobra"

	"github.com/paddock-run/paddock/internal/units"
	"github.com/paddock-run/paddock/policy"
)

// addPolicyFlags adds the flags that every command with a sandbox shares.
func addPolicyFlags(command *cobra.Command, p *policy.Policy) {
	flags := command.Flags()
	flags.StringVar((*string)(&p.Mode), "mode", "", "`MODE` is read-only, workspace-write (the default) or danger-full-access")
	flags.Var(parsedValue(&p.Workspace, flagPath), "workspace", "the `DIR` to work in (default: the enclosing git work tree, else this folder)")
	flags.Var(listValue{&p.Write, flagPath}, "write", "also allow changes to `PATH`")
	flags.Var(listValue{&p.Read, flagPath}, "read", "allow reading `PATH`, which is a secret or lies in the machine's /tmp")
	flags.Var(listValue{&p.Hide, flagPath}, "hide", "also hide `PATH`")
	flags.Var(listValue{&p.Env, flagVariable}, "env", "pass on the variable `NAME` though it looks secret, or set NAME=VALUE")
	flags.StringSliceVar(&p.AllowHosts, "allow-host", nil, "allow `HOST` through the proxy: example.org, *.example.org or host:port")
	flags.IntSliceVar(&p.AllowPorts, "allow-port", nil, "allow `PORT` on the machine's loopback")
	flags.IntSliceVar(&p.Publish, "publish", nil, "show the sandbox's `PORT` on the machine's loopback")
	flags.StringVar((*string)(&p.Network), "network", "", "`NETWORK` is private (the default) or host, which is unfiltered")
	flags.Var(parsedValue(&p.MaxProcs, units.ParseProcsLimit), "max-procs", "limit a command's whole tree to `N` processes and threads, or none")
	flags.Var(parsedValue(&p.MaxMemory, units.ParseMemoryLimit), "max-memory", "limit a command's whole tree to a `SIZE` of memory such as 2GiB, or none")

	offer(command, "mode", string(policy.ReadOnly), string(policy.WorkspaceWrite), string(policy.DangerFullAccess))
	offer(command, "network", string(policy.PrivateNetwork), string(policy.HostNetwork))
	_ = command.MarkFlagDirname("workspace")
}

// offer has the shell complete a flag with one of the values.
func offer(command *cobra.Command, flag string, values ...string) {
	_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}
