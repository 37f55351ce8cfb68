export type Unit = 's' | 'ms' | 'MiB' | '%' | '';

export interface Target {
  text: string;
  holds: boolean;
}

export interface Row {
  label: string;
  unit: Unit;
  ours: number;
  /** The figure that ours is set against. */
  other?: number;
  target?: Target;
}

export interface Table {
  title: string;
  /** The heading of the rows' `other`. */
  against?: string;
  rows: Row[];
}

export function figure(value: number, unit: Unit): string {
  const digits = Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return `${value.toLocaleString('en-US', digits)}${unit === '%' || !unit ? '' : ' '}${unit}`;
}

export function row(label: string, ours: number, unit: Unit, limit?: number): Row {
  if (limit === undefined) return { label, ours, unit };
  return {
    label,
    ours,
    unit,
    target: { text: limit ? `${figure(limit, unit)} or less` : 'none', holds: ours <= limit },
  };
}

export function ratio({ ours, other }: Row): string {
  if (!other || !ours) return '';
  return ours < other / 2 ? `1/${figure(other / ours, '')}` : `${figure(ours / other, '')}×`;
}

/** Markdown, aligned so that it reads in a terminal too. */
export function formatTable({ title, against, rows }: Table): string {
  const cells = [
    ['', ...(against ? [against, 'rollingsync', 'Ratio'] : ['rollingsync']), 'Target', 'Holds'],
    ...rows.map((row) => {
      const { label, unit, other, target } = row;
      const ours = figure(row.ours, unit);
      const figures = against ? [other === undefined ? '' : figure(other, unit), ours, ratio(row)] : [ours];
      return [label, ...figures, target?.text ?? '', target ? (target.holds ? 'yes' : 'NO') : ''];
    }),
  ];
  const widths = (cells[0] ?? []).map((_, column) => Math.max(...cells.map((line) => line[column]?.length ?? 0)));
  cells.splice(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  const lines = cells.map((line) => `| ${line.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`);
  return [`### ${title}`, '', ...lines, ''].join('\n');
}
