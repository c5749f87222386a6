/** Every name of a host, a device, a driver or a run leads to its page. */
import type { ComponentChildren, JSX } from "preact";
import type { DeviceName } from "../api/types";
import { deviceName, driverName, formatTime, shortUid } from "../format";
import { amended, href } from "../route";

export const hostHref = (name: string): string => href("host", { name });
export const deviceHref = ({ device_id }: Pick<DeviceName, "device_id">, metric?: string | null): string =>
  href("device", { id: device_id, metric });
export const driverHref = (driver: string): string => href("drivers", { driver });

export const HostLink = ({ host }: { host: string }): JSX.Element => <a href={hostHref(host)}>{host}</a>;

export const DeviceLink = ({
  device,
  metric,
}: {
  device: DeviceName;
  metric?: string | null;
}): JSX.Element => (
  <a href={deviceHref(device, metric)} title={device.uid}>
    {deviceName(device)}
  </a>
);

/** Where its host goes without saying. */
export const UidLink = ({ device }: { device: Pick<DeviceName, "device_id" | "uid"> }): JSX.Element => (
  <a href={deviceHref(device)} title={device.uid}>
    {shortUid(device.uid)}
  </a>
);

export const DriverLink = ({ driver }: { driver: string }): JSX.Element =>
  driver ? <a href={driverHref(driver)}>{driver}</a> : <>{driverName(driver)}</>;

export const RunLink = ({ id, time, metric }: { id: string; time: string; metric?: string }): JSX.Element => (
  <a href={href("run", { id, metric })}>{formatTime(time)}</a>
);

/** To the form, which then leads back to this view. */
export const SignInLink = ({ children }: { children: ComponentChildren }): JSX.Element => (
  <a href={amended({ sign_in: 1 })}>{children}</a>
);

/** A name and where it leads. */
export type Name = [name: string, to: string];

export const namesOfDevice = (device: DeviceName): Name[] => [
  [`${device.host} ${device.uid}`, deviceHref(device)],
  [deviceName(device), deviceHref(device)],
  [device.host, hostHref(device.host)],
];

export const namesOfDrivers = (...drivers: (string | null)[]): Name[] =>
  drivers.flatMap((driver) => (driver ? [[driver, driverHref(driver)]] : []));

/** A sentence of the server's, in which each of the names is a link wherever it stands as a whole word, and not as a figure with its unit. */
export function Linked({ text, names }: { text: string; names: Name[] }): JSX.Element {
  const targets = new Map(names);
  if (targets.size === 0) return <>{text}</>;
  const any = [...targets.keys()]
    .sort((a, b) => b.length - a.length)
    .map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"))
    .join("|");
  const parts = text.split(new RegExp(`(?<![\\w.-])(${any})(?![\\w%-]|\\.\\w)`));
  return (
    <>
      {parts.map((part, i) =>
        i % 2 ? (
          <a key={i} href={targets.get(part)}>
            {part}
          </a>
        ) : (
          part
        ),
      )}
    </>
  );
}
