package holder

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/windows"
)

// The flags of CreateRestrictedToken.
const (
	disableMaxPrivilege = 0x1
	luaToken            = 0x4
	writeRestricted     = 0x8
)

// tokenPlan is what a restricted token is made of.
type tokenPlan struct {
	flags uintptr
	// restricting SIDs must allow a write, as well as the user's own.
	restricting []windows.SIDAndAttributes
	// defaultDACL goes on what the command creates. Without a restricting SID in it, the command could not use its own pipes.
	defaultDACL *windows.ACL
	// integrity is Low, since the restriction alone does not stop a delete through the parent folder.
	integrity *windows.SID
}

// planToken never adds the user or a group of users to the restricting SIDs: that would allow every write.
func planToken(own windows.Token, granted []string) (plan tokenPlan, err error) {
	plan.flags = disableMaxPrivilege | luaToken | writeRestricted
	logon, err := logonSID(own)
	if err != nil {
		return plan, err
	}
	// Programs do not start without the first two.
	for _, name := range append([]string{logon.String(), "S-1-1-0"}, granted...) {
		sid, err := windows.StringToSid(name)
		if err != nil {
			return plan, err
		}
		plan.restricting = append(plan.restricting, windows.SIDAndAttributes{Sid: sid})
	}
	user, err := own.GetTokenUser()
	if err != nil {
		return plan, err
	}
	descriptor, err := windows.SecurityDescriptorFromString("D:(A;;GA;;;SY)(A;;GA;;;" + user.User.Sid.String() + ")(A;;GA;;;" + granted[0] + ")")
	if err != nil {
		return plan, err
	}
	if plan.defaultDACL, _, err = descriptor.DACL(); err != nil {
		return plan, err
	}
	plan.integrity, err = windows.CreateWellKnownSid(windows.WinLowLabelSid)
	return plan, err
}

func logonSID(token windows.Token) (*windows.SID, error) {
	groups, err := token.GetTokenGroups()
	if err != nil {
		return nil, err
	}
	for _, group := range groups.AllGroups() {
		if group.Attributes&windows.SE_GROUP_LOGON_ID == windows.SE_GROUP_LOGON_ID {
			return group.Sid.Copy()
		}
	}
	return nil, errors.New("this process has no logon SID")
}

// restrictedToken returns this user's token, able to write only what one of the SIDs is granted.
func restrictedToken(granted []string) (token windows.Token, err error) {
	var own windows.Token
	const access = windows.TOKEN_QUERY | windows.TOKEN_DUPLICATE | windows.TOKEN_ASSIGN_PRIMARY | windows.TOKEN_ADJUST_DEFAULT
	if err := windows.OpenProcessToken(windows.CurrentProcess(), access, &own); err != nil {
		return 0, err
	}
	defer own.Close()
	plan, err := planToken(own, granted)
	if err != nil {
		return 0, err
	}
	made, _, err := windows.NewLazySystemDLL("advapi32.dll").NewProc("CreateRestrictedToken").Call(uintptr(own), plan.flags, 0, 0, 0, 0,
		uintptr(len(plan.restricting)), uintptr(unsafe.Pointer(&plan.restricting[0])), uintptr(unsafe.Pointer(&token)))
	if made == 0 && errors.Is(err, windows.ERROR_INVALID_PARAMETER) {
		return 0, errors.New("paddock seems to be inside another sandbox, and Windows cannot nest them")
	} else if made == 0 {
		return 0, err
	}
	dacl := struct{ acl *windows.ACL }{plan.defaultDACL}
	label := windows.Tokenmandatorylabel{Label: windows.SIDAndAttributes{Sid: plan.integrity, Attributes: windows.SE_GROUP_INTEGRITY}}
	err = errors.Join(
		windows.SetTokenInformation(token, windows.TokenDefaultDacl, (*byte)(unsafe.Pointer(&dacl)), uint32(unsafe.Sizeof(dacl))),
		windows.SetTokenInformation(token, windows.TokenIntegrityLevel, (*byte)(unsafe.Pointer(&label)), label.Size()))
	if err != nil {
		return 0, errors.Join(err, token.Close())
	}
	return token, nil
}
