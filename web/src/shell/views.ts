import { companion } from "../companion/view";
import { activity } from "../views/activity";
import { approvals } from "../views/approvals";
import { tasks } from "../views/board";
import { changes } from "../views/changes";
import { clients } from "../views/clients";
import { services } from "../views/services";
import { settings } from "../views/settings";
import { terminals } from "../views/terminals";
import { usage } from "../views/usage";
import type { View } from "./view";

export const views: View[] = [terminals, approvals, tasks, companion, changes, services, activity, usage, settings, clients];

/** The views that have an entry in the sidebar. */
export const mainViews = views.filter((view) => !view.under);
