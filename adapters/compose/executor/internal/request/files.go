package request

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/paths"
	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"
)

// A file is a service's use of a secret or a config, with an absolute Target.
type file struct {
	types.FileReferenceConfig
	attribute   string
	source      types.FileObjectConfig
	bindOptions *mount.BindOptions
}

// isCopied reports whether the content is copied into the container. Otherwise a file of the host is mounted.
func (f *file) isCopied() bool { return f.source.Content != "" || f.source.Environment != "" }

func (b *Builder) files(s *types.ServiceConfig) (files []file) {
	add := func(f file, folder string) {
		if f.Target = cmp.Or(f.Target, f.Source); !strings.HasPrefix(f.Target, "/") && !paths.IsWindowsAbs(f.Target) {
			f.Target = folder + f.Target
		}
		files = append(files, f)
	}
	for _, c := range s.Configs {
		add(file{types.FileReferenceConfig(c), "configs." + c.Source, types.FileObjectConfig(b.Project.Configs[c.Source]), nil}, "/")
	}
	for _, c := range s.Secrets {
		add(file{types.FileReferenceConfig(c), "secrets." + c.Source, types.FileObjectConfig(b.Project.Secrets[c.Source]), &mount.BindOptions{}}, "/run/secrets/")
	}
	return files
}

// Copies returns the requests that put a service's secrets and configs into a container, but for those that are mounted.
func (b *Builder) Copies(service string) (copies []client.CopyToContainerOptions, _ error) {
	d, s := b.draft("services", service), b.Project.Services[service]
	for _, f := range b.files(&s) {
		content, isSet := f.source.Content, true
		if content == "" && f.source.Environment != "" {
			content, isSet = b.Project.Environment[f.source.Environment]
		}
		switch {
		case bool(f.source.External) || f.source.Driver != "" || f.source.TemplateDriver != "":
			d.refuse(f.attribute, "only a Swarm has those that are external or have a driver")
		case !isSet:
			d.refuse(f.attribute, fmt.Sprintf("the variable %s is not set", f.source.Environment))
		case !f.isCopied():
		case s.ReadOnly:
			d.refuse(f.attribute, "it cannot be copied into a read_only container; give it as a file")
		default:
			copies = append(copies, client.CopyToContainerOptions{DestinationPath: "/", Content: d.archive(f, content), CopyUIDGID: f.UID != "" || f.GID != ""})
		}
	}
	return copies, d.err()
}

func (d *draft) archive(f file, content string) *bytes.Buffer {
	header := &tar.Header{
		Name: f.Target, Size: int64(len(content)), Mode: int64(*cmp.Or(f.Mode, new(types.FileMode(0o444)))), ModTime: time.Now(),
		Uid: parsed(d, f.attribute+".uid", f.UID, strconv.Atoi), Gid: parsed(d, f.attribute+".gid", f.GID, strconv.Atoi),
	}
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	badHeader := writer.WriteHeader(header)
	_, badContent := writer.Write([]byte(content))
	if err := errors.Join(badHeader, badContent, writer.Close()); err != nil {
		d.refuse(f.attribute, err.Error())
	}
	return &archive
}
