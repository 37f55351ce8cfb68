/** `rollingsync status`. */
import type { Connection } from '../../kube/connection.ts';
import type { SetView } from '../view/model.ts';
import { readOnce, readViews, type Scope, type SetReader } from '../view/reader.ts';
import { notFound, scopeOf, whereElse, withCluster } from './cluster.ts';
import { follow } from './follow.ts';
import { complain, EXIT, pageWidth, print, printData } from './output.ts';
import { Screen } from './screen.ts';
import type { StatusOptions } from './status-command.ts';
import { statusTable } from './status-table.ts';
import { namedInTree, ROWS_PER_STEP, statusTree } from './status-tree.ts';
import { paint, styled, type Line } from './text.ts';

type StatusQuery = StatusOptions & Scope;

export function status(name: string | undefined, options: StatusOptions): Promise<number> {
  if (options.lane !== undefined && name === undefined) throw new Error("--lane goes with a set's name");
  return withCluster(options, async (connection) => {
    // A rollout counts its lanes, which is all that the table shows of them.
    const withoutLanes = name === undefined && !options.output;
    const early = options.watch ? 'listLater' : name === undefined ? undefined : 'readByName';
    const ifLarge = (options.output ?? options.expand) ? undefined : early;
    const query: StatusQuery = { ...options, ...scopeOf(connection, name, options), withoutLanes, ifLarge };
    await (options.watch ? watch(connection, query) : showOnce(connection, query));
    return EXIT.done;
  });
}

async function showOnce(connection: Connection, query: StatusQuery): Promise<void> {
  const { name, namespace, output } = query;
  // A rollout has its own counts, so a table of rollouts needs none of the Applications, which may be thousands.
  const brief =
    name === undefined && !output ? await readViews(connection, { ...query, withoutApplications: true }) : undefined;
  const enough = brief?.every(({ reportedBy }) => reportedBy === 'ApplicationSetRollout');
  const views = brief && enough ? brief : await readOnce(connection, query, (reader) => withRowsRead(reader, query));
  if (name !== undefined && !views[0]) throw await notFound(connection, { name, namespace: connection.namespace });
  if (output) return printData(name === undefined ? { items: views } : views[0], output);
  if (views[0]) {
    print(linesOf(views, query, Date.now()));
    return;
  }
  const place = namespace === undefined ? '' : ` in namespace ${namespace}`;
  const hint = query.selector ? '' : await whereElse(connection, query);
  print([[`No ApplicationSets found${place}${hint}`]], process.stderr);
}

async function withRowsRead(reader: SetReader, query: StatusQuery): Promise<SetView[]> {
  const [view] = reader.isPartial ? viewsIn(reader, query) : [];
  if (view) await reader.readApplications(view, [...new Set([...namedInTree(view), ...reader.degradedIn(view)])]);
  return viewsIn(reader, query);
}

function viewsIn(reader: SetReader, { namespace = '', name, lane }: StatusQuery): SetView[] {
  if (name === undefined || lane === undefined) return reader.views();
  return [reader.viewOrRefuse({ namespace, name, lane }) ?? []].flat();
}

function linesOf(views: SetView[], query: StatusQuery, now: number, rowsPerStep = ROWS_PER_STEP): Line[] {
  if (query.name === undefined || !views[0]) return statusTable(views, now, query.namespace === undefined);
  return statusTree(views[0], { now, width: pageWidth(), rowsPerStep: query.expand ? Infinity : rowsPerStep });
}

type Show = (views: SetView[], trouble: string | undefined) => void | Promise<void>;

async function watch(connection: Connection, query: StatusQuery): Promise<void> {
  const { name, output } = query;
  const interrupt = new AbortController();
  const live = !output && process.stdout.isTTY && process.env.TERM !== 'dumb';
  const show = live ? redrawing(query) : appending(query);
  let first = true;
  for await (const { reader, trouble } of follow(connection, query, interrupt.signal)) {
    const views = viewsIn(reader, query);
    if (name !== undefined && !views[0]) {
      throw first
        ? await notFound(connection, { name, namespace: connection.namespace })
        : new Error(`${name} was deleted`);
    }
    if (first) process.once('SIGINT', () => interrupt.abort());
    first = false;
    await show(views, trouble);
  }
}

/** Redraws the screen, with fewer rows for each step if the tree does not fit the terminal. */
function redrawing(query: StatusQuery): Show {
  const screen = new Screen(process.stdout);
  return (views, trouble) => {
    const warning = trouble ? [[styled('red', `Out of date. ${trouble}`)]] : [];
    let lines: Line[] = [];
    for (const rowsPerStep of [ROWS_PER_STEP, 5, 2, 0]) {
      lines = [...warning, ...linesOf(views, query, Date.now(), rowsPerStep)];
      if (lines.length <= screen.rows) break;
    }
    screen.draw(lines);
  };
}

/** In a pipe a set is printed again only when something other than the time has changed. */
function appending(query: StatusQuery): Show {
  const { name, output } = query;
  const shown = new Map<string, { view: SetView; text: string }>();
  let warned: string | undefined;
  let first = true;
  const hasChanged = (view: SetView): boolean => {
    const key = `${view.namespace}/${view.name}`;
    const last = shown.get(key);
    if (last?.view === view) return false;
    const text = output ? JSON.stringify(view) : paint(linesOf([view], query, 0), false);
    shown.set(key, { view, text });
    return text !== last?.text;
  };
  return async (views, trouble) => {
    if (trouble && trouble !== warned) complain('warning', `Out of date. ${trouble}`);
    if (!trouble && warned) print([['Up to date again.']], process.stderr);
    warned = trouble;
    const changed = new Set(views.filter(hasChanged));
    if (output) {
      for (const view of changed) await printData(view, output, true);
    } else if (name === undefined) {
      print(
        linesOf(views, query, Date.now()).filter((_, row) => (row ? changed.has(views[row - 1] as SetView) : first)),
      );
    } else if (changed.size > 0) {
      print([...(first ? [] : [[]]), ...linesOf(views, query, Date.now())]);
    }
    first = false;
  };
}
