package holder

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/windows"
)

func TestWhatATokenIsMadeOf(t *testing.T) {
	granted := []string{"S-1-4-1-2", "S-1-4-3-4"}
	plan, err := planToken(windows.GetCurrentProcessToken(), granted)
	if err != nil {
		t.Fatal(err)
	}
	var restricting []string
	for _, entry := range plan.restricting {
		if restricting = append(restricting, entry.Sid.String()); entry.Attributes != 0 {
			t.Errorf("%v has attributes", entry.Sid)
		}
	}
	if !strings.HasPrefix(restricting[0], "S-1-5-5-") || !slices.Equal(restricting[1:], append([]string{"S-1-1-0"}, granted...)) {
		t.Errorf("the restricting SIDs are %v, not the logon, Everyone and the granted ones", restricting)
	}
	descriptor, _ := windows.NewSecurityDescriptor()
	if err := descriptor.SetDACL(plan.defaultDACL, true, false); err != nil || !strings.HasSuffix(descriptor.String(), "(A;;GA;;;S-1-4-1-2)") {
		t.Errorf("the default DACL is %v (%v)", descriptor, err)
	}
	if plan.flags != 0xD || plan.integrity.String() != "S-1-16-4096" {
		t.Errorf("flags %#x, integrity %v", plan.flags, plan.integrity)
	}
	token, err := restrictedToken(granted)
	if err != nil {
		t.Fatal(err)
	}
	_ = token.Close()
}
