package desktop

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

// menuTimeout is how long a menu may take to open and show its items.
const menuTimeout = 3 * time.Second

// menuPath splits a text such as "File > Save As".
func menuPath(text string) []string {
	labels := strings.Split(text, ">")
	for i, label := range labels {
		labels[i] = strings.TrimSpace(label)
	}
	return labels
}

// sameLabel ignores letter case, and what menus add to a label: an ellipsis, a
// shortcut after a tab, and a mnemonic, as in "另存为(A)…".
func sameLabel(a, b string) bool {
	decoration := regexp.MustCompile(`(?s)(\([_&]?[A-Za-z]\))?\s*(\.\.\.|…)?\s*(\t.*)?$`)
	plain := func(label string) string { return strings.TrimSpace(decoration.ReplaceAllString(label, "")) }
	return strings.EqualFold(plain(a), plain(b))
}

// followMenu presses each item of a path. It closes the menus if it cannot finish.
func (c *Controller) followMenu(ctx context.Context, w driver.Window, labels []string) error {
	c.desk.awaitInputHandled(ctx, w)
	if err := c.raise(ctx, w); err != nil {
		return err
	}
	var opened *a11y.Node
	for depth, label := range labels {
		item, err := c.desk.awaitMenuItem(ctx, w, opened, label)
		last := depth == len(labels)-1
		if err == nil && (last || !isOpen(item)) {
			err = c.Act(ctx, a11y.Target{Element: item.Element, Window: w, Role: item.Role, Name: item.Name}, a11y.Press, "")
		}
		if err != nil {
			c.closeMenus(ctx, w, depth)
			return err
		}
		opened = item
	}
	return nil
}

func isOpen(menu *a11y.Node) bool {
	return slices.ContainsFunc(menuItems(menu), func(item *a11y.Node) bool { return item.Role == a11y.MenuItem })
}

// menusHaveKeys is also true where Esc has closed a menu, and left the focus on the bar.
func menusHaveKeys(tree a11y.Tree) bool {
	return slices.ContainsFunc(tree.Root.Find("menubar"), func(bar *a11y.Node) bool {
		return bar.State&a11y.Focused != 0 || slices.ContainsFunc(menuItems(bar), isOpen)
	})
}

// closeMenus stops as soon as none is open, since one Esc more could close a dialog.
func (c *Controller) closeMenus(ctx context.Context, w driver.Window, opened int) {
	for range opened + 1 {
		c.desk.awaitInputHandled(ctx, w)
		tree, err := c.desk.tree(ctx, w, false)
		if err != nil || !menusHaveKeys(tree) || c.pressEach(ctx, "escape") != nil {
			return // the path's own error is the one to report
		}
	}
}

// awaitMenuItem finds an item of the menu that was opened or, for nil, of the menu bar.
func (d *Desk) awaitMenuItem(ctx context.Context, w driver.Window, opened *a11y.Node, label string) (*a11y.Node, error) {
	var items []*a11y.Node
	matches := func(item *a11y.Node) bool { return sameLabel(item.Label(), label) }
	found, err := driver.Poll(ctx, menuTimeout, func() (bool, error) {
		tree, err := d.tree(ctx, w, false)
		if err != nil {
			return false, err
		}
		items = itemsAfter(tree, opened)
		return opened == nil || slices.ContainsFunc(items, matches), nil
	})
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(items, matches); found && i >= 0 {
		return items[i], nil
	}
	var labels []string
	for _, item := range items {
		if item.Label() != "" {
			labels = append(labels, item.Label())
		}
	}
	if len(labels) == 0 {
		return nil, fault.New(fault.NotFound,
			"No menu with an item %.80q shows in the tree of %.80q. Use its shortcut, or the mouse.", label, w.Title)
	}
	return nil, fault.New(fault.NotFound, "There is no menu item %.80q there. Choose from %s.", label, listLabels(labels))
}

// itemsAfter returns what can be chosen once a menu is open, or, for nil, at the start.
func itemsAfter(tree a11y.Tree, opened *a11y.Node) []*a11y.Node {
	if opened == nil {
		return topMenus(tree.Root)
	}
	if menu := tree.NodeOf(opened.Element); menu != nil && len(menuItems(menu)) > 0 {
		return menuItems(menu)
	}
	// A popup may stand anywhere in the tree, and its items may be plain buttons.
	var items []*a11y.Node
	for n := range tree.Root.All() {
		if n.Role == a11y.MenuItem || (opened.Role != a11y.Menu && opened.Role != a11y.MenuItem && n.State&a11y.Control != 0) {
			items = append(items, n)
		}
	}
	return items
}

// topMenus returns the menu bar's items or, without one, the buttons that may open a menu.
func topMenus(window *a11y.Node) []*a11y.Node {
	var menus []*a11y.Node
	for _, bar := range window.Find("menubar") {
		menus = append(menus, menuItems(bar)...)
	}
	if len(menus) == 0 {
		return window.Find("button")
	}
	return menus
}

// menuItems returns a menu's own items, not those of its submenus.
func menuItems(menu *a11y.Node) []*a11y.Node {
	var items []*a11y.Node
	for _, child := range menu.Children {
		if child.Element != nil && (child.Role == a11y.MenuItem || (child.Role == a11y.Menu && child.Name != "")) {
			items = append(items, child)
		} else {
			items = append(items, menuItems(child)...)
		}
	}
	return items
}
