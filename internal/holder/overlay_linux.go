package holder

import (
	"errors"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// mountOverlays works in parallel, since each mount waits for the disk. Only a shortage is an error.
func (v *view) mountOverlays(mounts []Mount, trees []int) (shortage error) {
	var mounting sync.WaitGroup
	var mu sync.Mutex
	for i, m := range mounts {
		if m.Kind != MountOverlay && m.Kind != MountUnsynced {
			continue
		}
		mounting.Go(func() {
			if m.Kind == MountUnsynced {
				// All lies in the upper folder of a volatile overlay. If that fails, the tree is still the folder itself.
				_ = overlay(Mount{Source: m.Layers[0], Upper: m.Source, Work: m.Work}, &trees[i])
			} else if err := overlay(m, &trees[i]); err != nil {
				mu.Lock()
				defer mu.Unlock()
				if IsShortage(err) {
					shortage = failure("mount "+m.Source, err)
				}
				mounts[i].Kind = MountReadable // the tree is still the user's own folder
				v.skipped = append(v.skipped, m.Source)
			}
		})
	}
	mounting.Wait()
	return shortage
}

// overlay puts an overlay of m.Source in place of tree.
func overlay(m Mount, tree *int) error {
	if err := mountOverlay(m); err != nil {
		return err
	}
	mounted, err := clonePath(m.Source)
	if err != nil {
		return err
	}
	// Where the kernel cannot set the work folder up, as on a full disk, it mounts read-only and reports no error.
	var system unix.Statfs_t
	if m.Upper != "" && (unix.Fstatfs(mounted, &system) != nil || system.Flags&unix.ST_RDONLY != 0) {
		closeFD(mounted)
		return unix.EROFS
	}
	closeFD(*tree)
	*tree = mounted
	return nil
}

// mountOverlay names its folders by descriptor, so no path needs escaping.
func mountOverlay(m Mount) error {
	var opened []int
	var errs []error
	defer func() { closeAll(opened) }()
	byFD := func(name string) string {
		fd, err := openPath(name)
		if err != nil {
			errs = append(errs, err)
			return ""
		}
		opened = append(opened, fd)
		return fdPath(fd)
	}
	// The two features that are turned off would tie the layers to one arrangement.
	var options strings.Builder
	options.WriteString("userxattr,index=off,xino=off,lowerdir=")
	for _, layer := range m.Layers {
		options.WriteString(byFD(layer) + ":")
	}
	source := byFD(m.Source)
	options.WriteString(source)
	if m.Upper != "" {
		// Without volatile, unmounting syncs the whole file system.
		options.WriteString(",volatile,upperdir=" + byFD(m.Upper) + ",workdir=" + byFD(m.Work))
	}
	if errs != nil {
		return errors.Join(errs...)
	}
	return unix.Mount("overlay", source, "overlay", unix.MS_NOSUID|unix.MS_NODEV, options.String())
}
