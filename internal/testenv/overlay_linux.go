package testenv

import (
	"os/exec"
	"testing"
)

// NeedOverlays calls [Lacks] unless a folder from [Dir] can take an overlay. In a container it often lies on one, and cannot.
func NeedOverlays(t testing.TB) {
	t.Helper()
	Need(t, "unshare", "mount")
	mount := exec.Command("unshare", "-Urm", "sh", "-ec",
		"mkdir lower upper work; mount -t overlay -o userxattr,lowerdir=lower,upperdir=upper,workdir=work overlay lower; chmod 700 work/work")
	mount.Dir = Dir(t)
	if output, err := mount.CombinedOutput(); err != nil {
		Lacks(t, "this test needs an overlay in %s: %s", mount.Dir, output)
	}
}
