import type { JSX } from "preact";
import { api } from "../api/client";
import type { BriefFinding, List } from "../api/types";
import { formatTime, inWords } from "../format";
import { Age, Badge, Card } from "../parts/basics";
import { useLoad, Loaded } from "../parts/load";
import { Pager, paging } from "../parts/table";
import { href, type Params } from "../route";

const ON_A_DEVICE_PAGE = 5;

export function FindingList({ findings }: { findings: BriefFinding[] }): JSX.Element {
  return (
    <ul class="findings">
      {findings.map((finding) => (
        <li key={finding.id}>
          <Badge of={finding.state} />
          <div>
            <a href={href("finding", { id: finding.id })}>{finding.title}</a>
            <p class="muted">{finding.why}</p>
            {finding.last_note && (
              <p>
                Note: {finding.last_note.note}{" "}
                <small>
                  {finding.last_note.by}, <Age time={finding.last_note.time} />
                </small>
              </p>
            )}
            {finding.silenced_until && (
              <p class="muted">Silenced until {formatTime(finding.silenced_until)}.</p>
            )}
          </div>
          <small>
            {inWords(finding.kind)}
            <br />
            <Age time={finding.since} />
          </small>
        </li>
      ))}
    </ul>
  );
}

/** Those of a host or a device, past ones too. With none it takes no room. */
export function FindingsOf({ filter }: { filter: Params }): JSX.Element | null {
  const findings = useLoad<List<BriefFinding>>(
    api("findings", { ...filter, state: "all", form: "brief", ...paging("findings", ON_A_DEVICE_PAGE) }),
  );
  if (findings.reply?.items.length === 0) return null;
  return (
    <Card title="Findings">
      <Loaded from={findings}>
        {(list) => (
          <>
            <FindingList findings={list.items} />
            <Pager name="findings" limit={ON_A_DEVICE_PAGE} list={list} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
