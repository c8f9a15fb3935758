package xrig

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
)

// firefoxSettings keep its welcome pages away, and it off the network.
const firefoxSettings = `user_pref("browser.aboutwelcome.enabled", false);
user_pref("browser.preonboarding.enabled", false);
user_pref("browser.shell.checkDefaultBrowser", false);
user_pref("browser.startup.homepage_override.mstone", "ignore");
user_pref("browser.translations.enable", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("termsofuse.bypassNotification", true);
user_pref("security.sandbox.warn_unprivileged_namespaces", false);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
`

// Firefox opens a page, which is a file or on 127.0.0.1, in a new browser.
func (r *Rig) Firefox(url string) (stop func()) {
	r.t.Helper()
	profile := filepath.Dir(r.Write("firefox/user.js", firefoxSettings))
	return r.Run("firefox-esr", "--profile", profile, "--no-remote", "--offline", url)
}

// officeSettings keep LibreOffice's tips away, and give Calc's window a size.
const officeSettings = `<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Misc"><prop oor:name="ShowTipOfTheDay"><value>false</value></prop></item>
<item oor:path="/org.openoffice.Setup/Product"><prop oor:name="ooSetupLastVersion"><value>99.0</value></prop></item>
<item oor:path="/org.openoffice.Setup/Office/Factories/org.openoffice.Setup:Factory['com.sun.star.sheet.SpreadsheetDocument']">
<prop oor:name="ooSetupFactoryWindowAttributes"><value>0,0,1200,700;1;0,0,0,0;</value></prop></item>
</oor:items>
`

// Calc opens a new spreadsheet file with these rows in LibreOffice, and returns its
// path. The file is flat XML, in which a test can see what was saved. A cell is a
// string, an int or nil.
func (r *Rig) Calc(name string, rows [][]any) string {
	r.t.Helper()
	var table bytes.Buffer
	for _, row := range rows {
		table.WriteString("<table:table-row>")
		for _, cell := range row {
			switch cell.(type) {
			case int:
				fmt.Fprintf(&table, `<table:table-cell office:value-type="float" office:value="%d"/>`, cell)
			case string:
				fmt.Fprintf(&table, `<table:table-cell office:value-type="string"><text:p>%s</text:p></table:table-cell>`, cell)
			default:
				table.WriteString("<table:table-cell/>")
			}
		}
		table.WriteString("</table:table-row>")
	}
	const space = "urn:oasis:names:tc:opendocument:xmlns"
	path := r.Write(name+".fods", fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<office:document xmlns:office="%[1]s:office:1.0" xmlns:table="%[1]s:table:1.0" xmlns:text="%[1]s:text:1.0"
 office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.spreadsheet">
<office:body><office:spreadsheet><table:table table:name="Data">%s</table:table></office:spreadsheet></office:body>
</office:document>`, space, &table))
	r.Write(".config/libreoffice/4/user/registrymodifications.xcu", officeSettings)
	Need(r.t, "soffice")
	r.Run("env", "SAL_USE_VCLPLUGIN=gtk3", "soffice", "--norestore", "--nologo", path)
	return path
}

// WantInFile waits until a file holds a text.
func WantInFile(t T, path, want string) {
	t.Helper()
	Until(t, func() error {
		got, err := os.ReadFile(path)
		if err == nil && !bytes.Contains(got, []byte(want)) {
			return fmt.Errorf("%s lacks %q", path, want)
		}
		return err
	})
}
