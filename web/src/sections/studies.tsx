/** A run's curves, under headings and always in one order. */
import type { JSX } from "preact";
import type { Detail } from "../api/document";
import { CurveChart } from "../charts/curve";
import { groupBy } from "../charts/figure";
import { Card } from "../parts/basics";

/** By the first word of a metric. Other families follow, under their own names. */
const FAMILIES = new Map([
  ["burn", "Burn"],
  ["memory", "Memory"],
  ["transfer", "Transfers"],
  ["pipeline", "Pipelines"],
  ["offload", "Offload"],
  ["workgroup", "Work groups"],
  ["occupancy", "Occupancy"],
  ["roofline", "Memory against arithmetic"],
]);

const familyOf = ({ metric }: Detail): string => metric.split(".")[0] ?? "";

function rankOf(detail: Detail): number {
  const rank = [...FAMILIES.keys()].indexOf(familyOf(detail));
  return rank < 0 ? FAMILIES.size : rank;
}

export const Notes = ({ detail }: { detail: Detail | undefined }): JSX.Element => (
  <>
    {detail?.notes.map((note) => (
      <p key={note}>{note}</p>
    ))}
  </>
);

export function Studies({ details }: { details: Detail[] }): JSX.Element {
  const studies = details
    .filter(({ curves }) => curves.length > 0)
    .sort((a, b) => rankOf(a) - rankOf(b) || a.metric.localeCompare(b.metric));
  const titles = studies.flatMap(({ curves }) => curves.map(({ title }) => title));
  const titleOf = (title: string, metric: string): string =>
    !title ? metric : titles.filter((other) => other === title).length > 1 ? `${title}: ${metric}` : title;
  return (
    <>
      {groupBy(studies, familyOf).map((family) => (
        <div key={familyOf(family[0])}>
          <h2 class="section">{FAMILIES.get(familyOf(family[0])) ?? familyOf(family[0])}</h2>
          <div class="pair">
            {family.flatMap((detail) =>
              detail.curves.map((curve, i) => (
                <Card key={`${detail.metric} ${i}`} title={titleOf(curve.title, detail.metric)}>
                  {i === 0 && (
                    <p class="muted">
                      <strong>{detail.metric}</strong> {detail.description}
                    </p>
                  )}
                  <CurveChart curves={[curve]} />
                  {i === 0 && <Notes detail={detail} />}
                </Card>
              )),
            )}
          </div>
        </div>
      ))}
    </>
  );
}
