package files

import (
	"context"

	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/files"
	"github.com/deskrig/deskrig/internal/tool"
)

type writeInput struct {
	Path      string `json:"path" required:"true"`
	Content   string `json:"content" required:"true" desc:"At most 10 MiB" is:"secret"`
	Append    bool   `json:"append"`
	Encoding  string `json:"encoding" desc:"A charset to convert to, or base64"`
	Newline   string `json:"newline" desc:"Line ends to convert to" enum:"lf,crlf"`
	IfVersion string `json:"if_version" desc:"Fail unless the file is at this version"`

	write files.Write
}

type writeResult struct {
	tool.Content
	Path     string `json:"path,omitempty"`
	Size     int64  `json:"size"`
	Encoding string `json:"encoding,omitempty"`
	Version  string `json:"version"`
	Created  bool   `json:"created,omitempty"`
}

func (t *Toolset) fileWrite() tool.Tool {
	return tool.Define(tool.Spec[writeInput, writeResult]{
		Name:        "file_write",
		Description: "Create, replace or append to a file, making parent folders. An existing file keeps its encoding, line ends, mode and links.",
		Destructive: true,
		Effects: func(_ context.Context, c *tool.Caller, in *writeInput) (tool.Effects, error) {
			path, err := resolveFile(c, in.Path)
			if err != nil {
				return tool.Effects{}, err
			}
			w := &in.write
			*w = files.Write{Path: path, By: c.Cause("file_write"), Content: in.Content, Append: in.Append, Encoding: in.Encoding, IfVersion: in.IfVersion}
			w.Umask = c.Env.Umask()
			if in.Newline != "" {
				w.LineEnd = map[string]string{"lf": "\n", "crlf": "\r\n"}[in.Newline]
			}
			replaced, err := w.Check()
			w.Discard = !t.Editor.CanKeep(replaced)
			return tool.Effects{
				Writes: []tool.Write{{Path: path, Undoable: !w.Discard}},
				Secret: t.holdsSecrets(c, path),
				Detail: func() string { return w.Preview(detailLimit) },
			}, err
		},
		Run: func(ctx context.Context, c *tool.Caller, in *writeInput) (*writeResult, error) {
			written, err := t.Editor.Write(ctx, in.write)
			if err != nil {
				return nil, err
			}
			return &writeResult{
				Content: kept(written.Made, ""),
				Path:    ifElsewhere(c, in.Path, in.write.Path), Size: written.Info.Size(), Encoding: unlessUTF8(written.Encoding),
				Version: files.Version(written.Info), Created: written.Created,
			}, nil
		},
	})
}

// holdsSecrets keeps the text for an env file or a credential out of the audit
// log: an edit gives a value without the name that would mark it as a secret.
func (t *Toolset) holdsSecrets(c *tool.Caller, paths ...string) bool {
	guarded := t.Guarded(c, "")
	for _, path := range paths {
		if secret.IsFile(path) || guarded(path) {
			return true
		}
	}
	return false
}
