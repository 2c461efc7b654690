package spark

import (
	"cmp"
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"mapreduce/mr/internal/data/input"
	"mapreduce/mr/internal/data/output"
)

const fileScheme = "file:"

var (
	fileURI     = regexp.MustCompile(`^file:(?://(?:localhost)?)?(/.*)$`)
	anyURI      = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:/`)
	errNotFound = errors.New("no such file or directory")
)

// PathOf returns the path of a file: URI, and any other name unchanged. As in Hadoop, % escapes are not decoded.
func PathOf(name string) string {
	if parts := fileURI.FindStringSubmatch(name); parts != nil {
		return parts[1]
	}
	return name
}

// isLocal reports whether a name is on this machine's file system. Such a name is
// resolved here, since Hadoop knows nothing of links and pipes.
func (c *Cluster) isLocal(name string) bool {
	return fileURI.MatchString(name) || c.localByDefault && !anyURI.MatchString(name)
}

// ListInputs lists the input files, with the same names and in the same order as a local run would.
func (c *Cluster) ListInputs(ctx context.Context, lister *input.Lister, names []string) (input.Listing, error) {
	for _, name := range names {
		add := c.addRemote
		if c.isLocal(name) {
			add = c.addLocal
		}
		if err := add(ctx, lister, name); err != nil {
			return input.Listing{}, err
		}
	}
	return lister.Finish(), nil
}

// NameOf returns the name by which a later step reads a staged output. One on this machine is marked as local,
// whatever Hadoop's default file system is.
func (c *Cluster) NameOf(part output.Part) string {
	if c.outputURI == "" {
		return fileScheme + part.Path
	}
	return part.Path
}

func (c *Cluster) addLocal(ctx context.Context, lister *input.Lister, name string) error {
	typed := PathOf(name)
	for _, path := range input.Expand(typed) {
		files, err := lister.Add(ctx, path)
		if err != nil {
			return err
		}
		for i, f := range files {
			found, err := c.find("stat", fileScheme+f.Path)
			if len(found) == 0 {
				return &input.Error{Name: f.Name, Err: cmp.Or(err, errors.New("the JVM cannot open it: its name is not text in the JVM's locale"))}
			}
			files[i].Name, files[i].Path = strings.TrimSuffix(name, typed)+f.Name, found[0].uri
			files[i].Size, files[i].ModTime = found[0].size, found[0].unixNano()
		}
	}
	return nil
}

var errAnyFolders = errors.New("on this file system, ** would stand for one folder only; name the folder above it instead")

func (c *Cluster) addRemote(_ context.Context, lister *input.Lister, name string) error {
	found, err := c.find("stat", name)
	if len(found) > 0 {
		return c.addEntry(lister, name, found[0])
	}
	if slices.Contains(strings.Split(name, "/"), input.AnyFolders) {
		err = errAnyFolders
	}
	if err == nil {
		found, err = c.find("glob", name)
	}
	if found = slices.DeleteFunc(found, func(e entry) bool { return input.MatchesHidden(name, e.uri) }); len(found) == 0 {
		return &input.Error{Name: name, Err: cmp.Or(err, errNotFound)}
	}
	for _, match := range found {
		if err := c.addEntry(lister, match.uri, match); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) addEntry(lister *input.Lister, name string, found entry) error {
	if found.uri == c.outputURI || c.outputURI != "" && path.Dir(found.uri) == path.Clean(c.outputURI) && output.IsResult(path.Base(found.uri)) {
		return &input.Error{Name: name, Err: input.ErrIsOutput}
	}
	if !found.isDir {
		file := found.file(name)
		err := file.Sniff(handle{storage: c.storage, file: file}, lister.Encoding)
		lister.Include(file)
		return err
	}
	children, err := c.find("list", found.uri)
	if err != nil {
		return &input.Error{Name: name, Err: err}
	}
	err = input.CheckFinished(name, func(want string) bool {
		return slices.ContainsFunc(children, func(child entry) bool { return path.Base(child.uri) == want })
	})
	for _, child := range children {
		if name := strings.TrimSuffix(name, "/") + "/" + path.Base(child.uri); err == nil && !lister.PassesOver(name) {
			err = c.addEntry(lister, name, child)
		}
	}
	return err
}

func (e entry) file(name string) input.File {
	return input.File{Name: name, Path: e.uri, Size: e.size, ModTime: e.unixNano()}
}
