<?xml version="1.0"?>
<configuration>
  <!-- Every listener is on loopback. -->
  <property><name>yarn.resourcemanager.hostname</name><value>127.0.0.1</value></property>
  <property><name>yarn.resourcemanager.bind-host</name><value>127.0.0.1</value></property>
  <property><name>yarn.nodemanager.hostname</name><value>127.0.0.1</value></property>
  <property><name>yarn.nodemanager.bind-host</name><value>127.0.0.1</value></property>
  <property><name>yarn.resourcemanager.address</name><value>127.0.0.1:@PORT0@</value></property>
  <property><name>yarn.resourcemanager.scheduler.address</name><value>127.0.0.1:@PORT1@</value></property>
  <property><name>yarn.resourcemanager.resource-tracker.address</name><value>127.0.0.1:@PORT2@</value></property>
  <property><name>yarn.resourcemanager.admin.address</name><value>127.0.0.1:@PORT3@</value></property>
  <property><name>yarn.resourcemanager.webapp.address</name><value>127.0.0.1:@PORT4@</value></property>
  <property><name>yarn.nodemanager.address</name><value>127.0.0.1:@PORT5@</value></property>
  <property><name>yarn.nodemanager.localizer.address</name><value>127.0.0.1:@PORT6@</value></property>
  <property><name>yarn.nodemanager.webapp.address</name><value>127.0.0.1:@PORT7@</value></property>

  <!-- The node claims more than a test machine has, and enforces none of it. -->
  <property><name>yarn.nodemanager.resource.memory-mb</name><value>16384</value></property>
  <property><name>yarn.nodemanager.resource.cpu-vcores</name><value>16</value></property>
  <property><name>yarn.scheduler.minimum-allocation-mb</name><value>128</value></property>
  <property><name>yarn.scheduler.maximum-allocation-mb</name><value>16384</value></property>
  <property><name>yarn.scheduler.maximum-allocation-vcores</name><value>16</value></property>
  <property><name>yarn.nodemanager.vmem-check-enabled</name><value>false</value></property>
  <property><name>yarn.nodemanager.pmem-check-enabled</name><value>false</value></property>
  <property><name>yarn.nodemanager.container-monitor.enabled</name><value>false</value></property>
  <property><name>yarn.nodemanager.disk-health-checker.enable</name><value>false</value></property>

  <!-- Containers. The distributed shell has no option for the JVM flags of its application master. -->
  <property><name>yarn.nodemanager.local-dirs</name><value>@DIR@/local</value></property>
  <property><name>yarn.nodemanager.log-dirs</name><value>@DIR@/log/containers</value></property>
  <property><name>yarn.nodemanager.remote-app-log-dir</name><value>@DIR@/log/aggregated</value></property>
  <property><name>yarn.application.classpath</name><value>@CLASSPATH@</value></property>
  <property><name>yarn.nodemanager.admin-env.JDK_JAVA_OPTIONS</name><value>@@DIR@/etc/hadoop/jvm.options</value></property>

  <!-- Applications outlive a restart of the ResourceManager. -->
  <property><name>yarn.resourcemanager.recovery.enabled</name><value>true</value></property>
  <property><name>yarn.resourcemanager.store.class</name><value>org.apache.hadoop.yarn.server.resourcemanager.recovery.FileSystemRMStateStore</value></property>
  <property><name>yarn.resourcemanager.fs.state-store.uri</name><value>file://@DIR@/state</value></property>
  <property><name>yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms</name><value>1000</value></property>
  <property><name>yarn.resourcemanager.connect.retry-interval.ms</name><value>1000</value></property>

  <!-- Short heartbeats and few threads. Clients still wait 15 minutes for a dead ResourceManager, as on a real site. -->
  <property><name>yarn.resourcemanager.nodemanagers.heartbeat-interval-ms</name><value>100</value></property>
  <property><name>yarn.client.application-client-protocol.poll-interval-ms</name><value>50</value></property>
  <property><name>yarn.resourcemanager.client.thread-count</name><value>4</value></property>
  <property><name>yarn.resourcemanager.scheduler.client.thread-count</name><value>4</value></property>
  <property><name>yarn.resourcemanager.resource-tracker.client.thread-count</name><value>4</value></property>
  <property><name>yarn.resourcemanager.amlauncher.thread-count</name><value>4</value></property>
  <property><name>yarn.nodemanager.container-manager.thread-count</name><value>4</value></property>
@EXTRA@</configuration>
