// The reasons for a question in Chinese. They come from internal/guard/policy in English, and a
// test checks that each of its sentences is here. One that is not, as from a newer host, stays English.
import { chinese } from "../ui/prefs";

/**
 * "%s" stands for any text, and "{0}" for the first such, which stays as it is: a path or a command.
 * "{0*}" is one of the phrases at the end, and is translated too. The first sentence that fits is taken.
 */
const sentences: Record<string, string> = {
  "%s, which %s asks about: `%s` in %s.": "{0*}，而 {1} 的规则要求先询问：{3} 中的 `{2}`。",
  "%s, which %s denies: `%s` in %s.": "{0*}，而 {1} 的规则禁止这样做：{3} 中的 `{2}`。",
  "%s, which %s's rules may cover. %s": "{0*}，{1} 的规则可能涉及此操作。{2}",
  "This client's commands belong in a sandbox, which this system cannot enforce, so this one could change anything.":
    "此客户端的命令应在沙箱中运行，但本系统无法启用沙箱，因此该命令可能改动任何内容。",
  "This is the second of two questions, since work could be lost.": "由于可能丢失工作成果，这是两次确认中的第二次。",
  "This runs on %s.": "此操作在 {0} 上运行。",
  "There is more than can be listed here.": "还有更多原因，无法在此全部列出。",
  "This belongs to another project, %s.": "这属于另一个项目：{0}。",
  "This starts another agent, %s, which spends your money or your plan's allowance.":
    "这会启动另一个智能体 {0}，并消耗你的费用或套餐额度。",
  "This goes to the agent %s, which acts on it with its own rights.": "这会发给智能体 {0}，它将以自己的权限执行。",
  "This would %s the %s, which the agent %s is using.": "这会{0*}{1*}，而智能体 {2} 正在使用它。",
  "History could not bring back %s.": "历史记录无法恢复：{0*}。",
  "It holds %s, at least.": "其中至少包含 {0*}。",
  "It holds %s.": "其中包含 {0*}。",
  "As things stand, that takes %s.": "按当前状态，这会影响 {0*}。",
  "It drops 1 commit: %s.": "它会丢弃 1 个提交：{0}。",
  "It drops %s commits: %s.": "它会丢弃 {0} 个提交：{1*}。",
  "%s overwrites %s, of which history has no copy.": "{0} 会覆盖 {1}，而历史记录中没有它的副本。",
  "This takes over the mouse and keyboard.": "这会接管鼠标和键盘。",
  "This listens to the microphone.": "这会使用麦克风收音。",
  "This ends %s (pid %s), which Deskrig did not start.": "这会结束 {0}（pid {1}），它不是由 Deskrig 启动的。",
  "This command may change something.": "此命令可能会做出改动。",
  "This reads credentials, %s.": "这会读取凭据：{0}。",
  "This reads Deskrig's own state, %s.": "这会读取 Deskrig 自身的状态：{0}。",
  "This changes credentials, %s.": "这会修改凭据：{0}。",
  "This changes %s, which configures a shell, an agent or a login.": "这会修改 {0}，它是 shell、智能体或登录的配置。",
  "This changes %s, which is outside the roots.": "这会修改 {0}，它不在允许写入的文件夹内。",
  "This changes a config.toml in a folder that cannot be checked here, which may be Deskrig's own.":
    "这会修改某个无法检查的文件夹中的 config.toml，它可能是 Deskrig 自己的配置。",
  "This changes %s.": "这会修改 {0}。",
  "This removes the whole of %s.": "这会删除整个 {0}。",
  "The change to %s cannot be undone.": "对 {0} 的改动无法撤销。",
  "What would run cannot be checked: %s.": "无法检查将要运行的内容：{0*}。",
  "The configured command lists cannot be checked against %s.": "无法按已配置的命令列表检查：{0*}。",
  "%s is in %s, as %s.": "{0} 匹配 {1} 中的 {2}。",
  "%s may run %s, which is in %s.": "{0} 可能会运行 {2} 中的 {1}。",
  "%s names Deskrig's own state, and may change its policy.": "{0} 涉及 Deskrig 自身的状态，可能会改变其规则。",
  "%s may end a process that Deskrig did not start; process_stop ends those that it did.": "{0} 可能会结束不是由 Deskrig 启动的进程。",
  "%s overwrites %s with an older file.": "{0} 会用较旧的文件覆盖 {1}。",
  "%s unpacks what cannot be listed here into %s, and may replace %s.": "{0} 会把无法列出的内容解压到 {1}，并可能替换 {2}。",
  "%s unpacks what cannot be listed here over the files in %s. Unpacking into a new folder needs no consent.":
    "{0} 会把无法列出的内容解压并覆盖 {1} 中的文件。解压到新文件夹则无需批准。",
  "%s removes what cannot be checked here (%s).": "{0} 会删除无法在此检查的内容（{1}）。",
  "%s may remove Deskrig's own state (%s).": "{0} 可能会删除 Deskrig 自身的状态（{1}）。",
  "%s removes %s, which is not known as build output or dependencies.": "{0} 会删除 {1}，而它不是已知的构建产物或依赖。",
  "%s could lose work in %s.": "{0} 可能会使 {1} 中的工作成果丢失。",
  "%s empties %s.": "{0} 会清空 {1}。",
  "%s overwrites %s.": "{0} 会覆盖 {1}。",
  "a command too large or too deeply nested to follow": "过长或嵌套过深的命令",
  "an archive whose names may lead anywhere": "其中的路径可能指向任何位置的压缩包",
  "downloaded or decoded text, run as a command": "作为命令运行的下载或解码内容",
  "downloaded or decoded text, run by %s": "由 {0} 运行的下载或解码内容",
  "unseen text, piped to %s": "通过管道传给 {0} 的未知内容",
  "a command from the history": "来自历史记录的命令",
  "a program under another name": "改了名字的程序",
  "a variable that refers to another": "引用其他变量的变量",
  "an expansion inside a pattern": "模式中的展开",
  "fish's escapes": "fish 的转义",
  "keys that edit, complete or recall the line": "用于编辑、补全或调出命令行的按键",
  "text that does not parse": "无法解析的文本",
  "text that is only known once it runs": "运行后才能确定的文本",
  "the method %s": "方法 {0}",
  "the program %s": "程序 {0}",
  "the script %s": "脚本 {0}",
  "This runs a command": "这会运行一条命令",
  "This runs %s": "这会运行 {0}",
  "This may run %s": "这可能会运行 {0}",
  "This holds %s, and so perhaps a command": "这包含{0*}，因此可能含有命令",
  "This gives a program the contents of %s": "这会把 {0} 的内容交给某个程序",
  "This reads %s": "这会读取 {0}",
  "This changes %s": "这会修改 {0}",
  "The code given to %s may run `%s`": "传给 {0} 的代码可能会运行 `{1}`",
  "%s may turn out to be a command": "{0} 可能是一条命令",
  "%s may read %s": "{0} 可能会读取 {1}",
  "%s may change %s": "{0} 可能会修改 {1}",
  "%s and %s more": "{0} 及另外 {1} 项",
  "%s (history is turned off)": "{0}（历史记录已关闭）",
  "session %s": "会话 {0}",
  "service %s": "服务 {0}",
  "process %s": "进程 {0}",
  "worktree %s": "工作树 {0}",
  close: "关闭",
  interrupt: "中断",
  remove: "移除",
  restart: "重启",
  stop: "停止",
};

/** What a rule says of a command: "`git reset --hard` discards changes that are not committed." */
const effects: Record<string, string> = {
  "changes a disk's partitions": "会修改磁盘分区",
  "changes a file system that is in use": "会修改正在使用的文件系统",
  "changes an account's password": "会修改账户密码",
  "changes every row of a table": "会修改表中的每一行",
  "changes how the machine starts": "会改变机器的启动方式",
  "changes the configs of agents": "会修改智能体的配置",
  "changes the firewall's rules": "会修改防火墙规则",
  "changes the git config of every project": "会修改所有项目的 git 配置",
  "changes the machine's defences": "会修改机器的安全防护",
  "changes the registry": "会修改注册表",
  "changes the running kernel": "会修改正在运行的内核",
  "changes which scripts may run": "会改变允许运行的脚本范围",
  "clears the shell's history": "会清空 shell 历史记录",
  "cuts the network": "会切断网络",
  "deletes a Linux system with its files": "会删除一个 Linux 系统及其文件",
  "deletes a branch even if it is not merged": "会删除分支，即使它尚未合并",
  "deletes a deployment, cluster or machine": "会删除部署、集群或机器",
  "deletes a reference": "会删除引用",
  "deletes an app's data": "会删除应用的数据",
  "deletes backups": "会删除备份",
  "deletes backups, programs or processes": "会删除备份、程序或进程",
  "deletes containers' data": "会删除容器的数据",
  "deletes files that git has no copy of": "会删除 git 没有副本的文件",
  "deletes from the registry": "会删除注册表项",
  "deletes or prints a private key": "会删除或输出私钥",
  "deletes or prints stored credentials": "会删除或输出已保存的凭据",
  "deletes remote resources": "会删除远程资源",
  "deletes something, to judge by its subcommand": "从子命令来看，会删除某些内容",
  "deletes stored credentials": "会删除已保存的凭据",
  "deletes the system's logs": "会删除系统日志",
  "deletes versions of data": "会删除数据的历史版本",
  "destroys a file for good": "会永久销毁文件",
  "destroys a file system": "会销毁文件系统",
  "destroys a volume": "会销毁卷",
  "discards changes that are not committed": "会丢弃未提交的改动",
  "discards infrastructure state": "会丢弃基础设施状态",
  "discards stashed changes": "会丢弃贮藏的改动",
  "discards the way back to lost commits": "会使丢失的提交再也无法找回",
  "drops a database or its data": "会删除数据库或其数据",
  "drops the firewall's rules": "会清除防火墙规则",
  "empties the recycle bin": "会清空回收站",
  "ends a login with all its programs": "会结束一个登录会话及其所有程序",
  "ends every tmux session": "会结束所有 tmux 会话",
  "ends or removes containers or images that it does not name": "会结束或删除未指明的容器或镜像",
  "ends processes by name, also those that Deskrig did not start; process_stop ends those that it did":
    "会按名称结束进程，包括不是由 Deskrig 启动的",
  "ends whatever holds a port or file; process_stop ends what Deskrig started": "会结束占用某个端口或文件的任何进程",
  "erases a disk": "会抹除磁盘",
  "locks an account or replaces its groups": "会锁定账户或替换其所属组",
  "may replace or delete remote resources unseen": "可能会不经确认地替换或删除远程资源",
  "overwrites or deletes history on the remote": "会覆盖或删除远程仓库的历史",
  "publishes a release, which cannot be taken back": "会发布版本，且无法撤回",
  "removes a package with its data": "会移除软件包及其数据",
  "removes an account": "会移除账户",
  "removes an environment": "会移除环境",
  "removes files from code, which cannot be followed": "会通过代码删除文件，无法追踪",
  "removes images that may not be built again": "会移除可能无法重新构建的镜像",
  "removes system packages": "会移除系统软件包",
  "replaces or removes the crontab": "会替换或删除 crontab",
  "replaces the mode of every file in a tree": "会替换目录树中所有文件的权限",
  "replaces the stored PATH, and cuts it at 1,024 characters": "会替换已保存的 PATH，并将其截断为 1,024 个字符",
  "resets a branch, whose own commits are then on none": "会重置分支，其独有的提交将不再属于任何分支",
  "rewrites or discards history": "会改写或丢弃历史",
  "runs a task whose name says that it deletes data": "会运行一个从名称看会删除数据的任务",
  "stops a service": "会停止服务",
  "stops a service or the machine": "会停止服务或关机",
  "stops a service that Deskrig may not have started; process_stop ends those that it did": "会停止可能不是由 Deskrig 启动的服务",
  "stops a workload": "会停止工作负载",
  "stops or removes a service, task or account": "会停止或移除服务、任务或账户",
  "stops the machine": "会关机",
  "takes memory or a driver from the running system": "会从运行中的系统移除内存或驱动",
  "unmounts a file system that is in use": "会卸载正在使用的文件系统",
  "withdraws a published package": "会撤回已发布的软件包",
};

/** Returns what stands in the places of a sentence's "%s", if the text is that sentence. */
function fit(sentence: string, text: string): string[] | undefined {
  const pattern = sentence.replace(/[.()?*+[\]]/g, "\\$&").replaceAll("%s", "(.+)");
  // A phrase is never a whole sentence, which it would translate by half.
  if (text.endsWith(".") && !sentence.includes(".")) return;
  return new RegExp(`^${pattern}$`, "s").exec(text)?.slice(1);
}

function translate(text: string): string {
  const [, reason, loss] = /^(.*\.) ((?:It holds|It drops|As things stand,) .*)$/s.exec(text) ?? [];
  if (reason && loss) return translate(reason) + translate(loss);
  const [, command, effect = ""] = /^(`.*`) ([^`]+)\.$/s.exec(text) ?? [];
  if (Object.hasOwn(effects, effect)) return `${command} ${effects[effect]}。`;
  for (const [sentence, translation] of Object.entries(sentences)) {
    const parts = fit(sentence, text);
    if (!parts) continue;
    return translation.replace(/\{(\d)(\*?)\}/g, (_, n: string, isPhrase: string) =>
      (isPhrase ? translate : String)(parts[Number(n)] ?? ""),
    );
  }
  return text;
}

export const reasonText = (reason: string) => (chinese.value ? translate(reason) : reason);
